"""A run, handed to another executor or to itself."""

import re
import time

import pytest

from support.desk import Desk
from support.model_server import NoCredit, Say, Shell, UsageLimit
from support.shell_programs import add_shell_programs
from support.user import eventually

TASK = "Round invoice totals to whole cents."
CHECK = 'read -r line < totals.txt; echo "totals say $line"; [ "$line" = rounded ]\n'


@pytest.fixture
def desk(waggle, model):
    desk = Desk(waggle, model)
    desk.install("claude-code")
    desk.install("codex")
    add_shell_programs(waggle.bin)
    waggle.commit("Begin", {"README.md": "A shop.\n", "test.sh": CHECK})
    return desk


def parts(text):
    return dict(re.findall(r'under="([^"]+)">\n(.*?)\n</waggle-memory>', text, re.S))


@pytest.mark.real
def test_a_run_that_hits_a_limit_moves_with_its_work_from_claude_code_to_codex(waggle, model, desk):
    model.play(Shell("echo truncated > totals.txt"), Shell("sh test.sh"), NoCredit())
    options = ("--write", "--verify", "sh test.sh", "--yes")
    first = waggle.json("run", TASK, "--executor", "claude-code", *options, expect=1)
    assert "no terminal" in waggle.refusal("handoff", first["id"], "--to", "codex")
    model.play(Shell("cat totals.txt; echo rounded > totals.txt"), Say("Rounded."))

    second = waggle.json("handoff", first["id"][:8], "--to", "codex", "--yes")

    assert (second["executorId"], second["verification"]) == ("codex", "passed")
    assert (second["worktreeId"], second["access"]) == (first["worktreeId"], "workspace-write")
    assert "truncated" in model.requests[-1].tool_output
    told = parts(model.requests[-1].text)
    assert told.pop("Where it stopped").startswith("The run on claude-code failed (quota)")
    assert told == {
        "Current goal": TASK,
        "Changed files": "added totals.txt (+1 -0)",
        "Last test output": "$ sh test.sh (failed)\nExit code 1\ntotals say truncated",
    }
    assert not (waggle.project / "totals.txt").exists()
    assert "handoff" in [receipt["path"] for receipt in waggle.json("receipts")["receipts"]]


@pytest.mark.real
def test_a_chain_of_runs_keeps_the_first_goal_and_the_latest_evidence(waggle, model, desk):
    model.play(Say("I tried float formatting, but it rounds halves down.\n\nRemaining:\n- use Decimal"))
    waggle.json("run", TASK, "--executor", "codex", "--write", "--verify", "sh test.sh", "--yes", expect=1)
    model.play(Shell("echo nearly > totals.txt"), Say("All done."))
    second = waggle.json("runs", "resume", "ok, continue", "--yes", expect=1)
    model.play(Say())

    waggle.json("handoff", second["id"], "--to", "claude-code", "--yes", expect=1)

    assert parts(model.requests[-1].text) == {
        "Current goal": TASK,
        "Where it stopped": "The run on codex finished, and its verifier failed.\nThe agent's last words: All done.",
        "Changed files": "added totals.txt (+1 -0)",
        "Abandoned attempts": "- The agent: I tried float formatting, but it rounds halves down.",
        "Last test output": "$ sh test.sh (failed)\ntotals say nearly",
    }


@pytest.mark.real
def test_a_wait_for_a_limit_ends_only_once_the_handoff_is_confirmed(waggle, model, desk):
    waggle.env["CLAUDE_CODE_OAUTH_TOKEN"] = "sk-ant-oat01-dummy"
    del waggle.env["ANTHROPIC_API_KEY"]
    model.play(UsageLimit(int(time.time()) + 3600))
    waggle("run", TASK, "--executor", "claude-code", "--yes", expect=1)
    waiting = waggle.json("runs", "wait")["id"]
    model.play(Say())

    waggle.refusal("handoff", waiting, "--to", "codex")
    assert waggle.json("runs", "show", waiting)["status"] == "waiting_for_limit"

    assert waggle.json("handoff", waiting, "--to", "codex", "--yes")["status"] == "completed"
    assert waggle.json("runs", "show", waiting)["status"] == "cancelled"


def test_a_run_that_is_still_going_is_refused_and_left_alone(waggle, claude):
    claude.behave("time.sleep(600)")
    run = waggle.json("run", TASK, "--yes", "--detach")
    eventually(lambda: claude.starts)

    assert f"waggle runs cancel {run['id'][:8]}" in waggle.refusal("handoff", run["id"], "--to", "codex", "--yes")
    assert waggle.json("runs", "show")["status"] == "running"


def test_discarded_work_is_not_said_to_be_there(waggle, claude):
    waggle.commit("Begin", {"README.md": "A shop.\n"})
    claude.behave("""
        open("totals.txt", "w").write("rounded")
        finish()
    """)
    run = waggle.json("run", TASK, "--write", "--yes")
    waggle("runs", "discard", "--yes")
    elsewhere = {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}  # where its own session cannot be resumed

    waggle("handoff", run["id"], "--to", "claude-code", "--yes", env=elsewhere)

    assert "discarded" in parts(claude.starts[-1]["message"])["Changed files"]
