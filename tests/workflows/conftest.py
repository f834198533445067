import json

import pytest

PUPPET = """
import re
task = message.rpartition("# Task")[2]
for verb, word in re.findall(r"(await|write|read|fail|limit|answer):(\\S*)", task):
    if verb == "await":
        await_file(word)
    if verb == "write":
        open(word, "w").write("written")
    if verb == "read":
        finish(open(word).read())
    if verb == "fail":
        sys.exit(3)
    if verb == "limit":
        hit_limit(time.time() + 1)
    if verb == "answer":
        finish(word)
"""


@pytest.fixture
def puppet(waggle, claude):
    """Claude Code's stand-in, doing what its task says, as in `write:a.txt answer:done`."""
    claude.behave(PUPPET)
    waggle.commit("Start", {"README.md": "A project."})
    return claude


@pytest.fixture
def flow(waggle):
    """Saves a workflow. Each keyword is a step: its task, or all its fields."""

    def save(aggregation="concatenate", **steps):
        fields = {name: {"task": step} if isinstance(step, str) else step for name, step in steps.items()}
        listed = [{"name": name, "executor": "claude-code", **step} for name, step in fields.items()]
        path = waggle.root / "flow.json"
        path.write_text(json.dumps({"name": "flow", "aggregation": aggregation, "steps": listed}))
        return path

    return save
