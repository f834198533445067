import os

import pytest

from support.chat_model import ChatModel
from support.model_server import Say

collect_ignore = [] if os.environ.get("WAGGLE_TEST_LOCAL_MODEL") == "1" else ["test_local_model.py"]


@pytest.fixture
def model(waggle):
    """Configured as the user's local model."""
    with ChatModel() as server:
        waggle.configure(server.table(local=True))
        yield server


@pytest.fixture
def elsewhere():
    """A server that only some tests configure."""
    with ChatModel() as server:
        yield server


@pytest.fixture
def use(waggle, model):
    """Has a persona make these calls, and gives what it was told by each."""

    def use(*calls, options=(), role="general-purpose"):
        model.play(*calls, Say())
        use.run = waggle.json("run", "Do the chores", "--executor", f"persona:{role}", "--yes", *options)
        return [turn["content"] for turn in model.requests[-1].body["messages"] if turn["role"] == "tool"]

    return use
