import json

import pytest

from waggle.executor import Job, Readiness
from waggle.tools import load_tools


@pytest.fixture(scope="session")
def replay(tmp_path_factory):
    """Gives a reader the lines of one run. Returns what it made of them, and the outcome."""
    scratch = tmp_path_factory.mktemp("scratch")

    def replay(tool, lines, exit_code=0, stderr="", usage_file=None, writable=None):
        (scratch / "usage.json").write_text(json.dumps(usage_file))
        access, found = "workspace-write" if writable else "read-only", Readiness(installed=True)
        job = Job("run", "ws", "Task", "Task", writable or scratch, {}, access, None, found, (), writable)
        reader = load_tools()[tool].adapter.reader(job, scratch)
        lines = [line if isinstance(line, bytes) else json.dumps(line).encode() for line in lines]
        readings = [reading for line in lines for reading in reader.feed(line)]
        return readings, reader.finish(exit_code, stderr)

    return replay
