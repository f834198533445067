"""Three writing tasks at once: one lies, one is handed over at a limit, and the sidecar dies under the third."""

import time

import pytest

from support.crashes import processes_of
from support.model_server import Hang, ModelServer, Say, UsageLimit, Write
from support.user import eventually
from support.vendors import INSTALLERS

pytestmark = pytest.mark.real


def test_afterwards_every_state_is_true_every_edit_is_there_and_no_process_is_left(waggle):
    waggle.commit("Start", {"README.md": "# Hive\n"})
    with ModelServer() as liar, ModelServer() as slow, ModelServer() as limited:
        waggle.env |= INSTALLERS["claude-code"](waggle.home, waggle.bin, liar)
        waggle.env |= INSTALLERS["codex"](waggle.home, waggle.bin, limited)
        liar.play(Write("lie.txt"), Say("Done, and all the tests pass."))
        slow.play(Write("slow.txt"), Hang())
        limited.play(Write("half.txt"), UsageLimit(int(time.time()) + 3600))

        def start(task, tool, *options, **more):
            return waggle.json("run", task, "--executor", tool, "--write", "--yes", "--detach", *options, **more)

        killed = start("fix slowly", "claude-code", env={"ANTHROPIC_BASE_URL": slow.url})
        lied = start("fix the tests", "claude-code", "--verify", "test -f truth.txt")
        stopped = start("fix in two parts", "codex", "--verify", "test -f half.txt -a -f rest.txt")
        assert waggle.wait_for(lied)["verification"] == "failed"
        assert waggle.wait_for(stopped)["failure"]["kind"] == "rate_limited"

        liar.play(Write("rest.txt"), Say())
        moved = waggle.json("handoff", stopped["id"], "--to", "claude-code", "--yes")
        assert "half.txt" in liar.requests[-1].text
        slow.wait_for_requests(2)
        waggle.kill_sidecar()
        eventually(lambda: not processes_of(waggle))

    listed = {line.split()[0]: line for line in waggle("runs", "list").stdout.splitlines()}
    for run, standing in (
        (killed, "interrupted"),
        (lied, "failed"),
        (stopped, "failed"),
        (moved, "completed, verified"),
    ):
        assert standing in listed[run["id"][:8]]
    assert waggle.git("status", "--porcelain") == ""
    for run in (killed, lied, moved):
        waggle("runs", "apply", run["id"], "--yes")
    assert {path.name for path in waggle.project.glob("*.txt")} == {"lie.txt", "slow.txt", "half.txt", "rest.txt"}
