import signal

import pytest
from hypothesis import settings

from support.hooked import HookedSession
from support.model_server import ModelServer
from support.stand_in import StandIn
from support.user import User

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def waggle(tmp_path):
    user = User(tmp_path)
    yield user
    user.kill_sidecar(signal.SIGTERM)


@pytest.fixture
def claude(waggle):
    return StandIn(waggle)


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def session(waggle):
    """A Claude Code session whose hooks reach a sidecar that is ready for them."""
    waggle.recall("warm")
    waggle.post("/api/waggle/signals", 201, type="test:ready", content="The secret rules are loaded.")
    return HookedSession(waggle)
