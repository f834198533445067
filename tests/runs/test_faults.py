import random
import resource
import sys

import psutil
import pytest

from support.components import require
from support.crashes import BEHAVIOUR, crash_a_run
from support.user import eventually

TASK = ("run", "fix the exporter", "--yes")


def test_killing_the_sidecar_at_any_moment_leaves_everything_true(waggle, claude):
    waggle.commit("Start")
    claude.behave(BEHAVIOUR)
    chance = random.Random(5)
    statuses = [crash_a_run(waggle, claude, chance.uniform(0, limit_s)) for limit_s in (0.02, 0.2, 0.6, 1, 3)]
    assert "interrupted" in statuses


def test_a_full_disk_leaves_no_run_running_and_loses_no_result(waggle, claude):
    require(sys.platform == "linux", "limiting another process's files needs Linux")
    claude.behave("say('Working.'); note('started', True); await_file('go'); say('More.'); finish('The result.')")
    run = waggle.json(*TASK, "--detach")
    eventually(lambda: claude.noted("started"))
    sidecar = psutil.Process(waggle.json("status")["pid"])

    sidecar.rlimit(resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    (waggle.root / "go").touch()

    assert waggle.wait_for(run)["result"] == "The result."
    assert "nothing was changed" in waggle.refusal("remember", "No room for this")
    sidecar.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    eventually(lambda: waggle.json("runs", "show")["noteId"])
    waggle.kill_sidecar()
    assert waggle.json("runs", "show")["status"] == "completed"


@pytest.mark.parametrize(("version", "status"), [("2.1.400", 202), ("1.0.0", 409)])
def test_a_tool_that_is_updated_after_the_proposal_is_looked_at_again(waggle, claude, version, status):
    proposal = waggle.propose("fix the exporter")
    claude.install(version)
    answer = waggle.confirm(proposal, status)
    assert version in (answer.get("error") or waggle.wait_for(answer["run"])["toolVersion"])
