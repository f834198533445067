"""Writing, approvals, follow-ups and waits, through the `waggle` command and the real CLIs."""

import time

import pytest

from support.model_server import ANSWER, Say, Shell, UsageLimit, Write
from support.shell_programs import add_shell_programs
from support.user import eventually
from support.vendors import INSTALLERS

pytestmark = pytest.mark.real

TASK = "fix the failing price test"
CHECK = '. ./price.sh && test "$PRICE" = 2 && echo "1 test passed"\n'


@pytest.fixture(params=["claude-code", "codex"])
def executor(request, waggle, model):
    waggle.env |= INSTALLERS[request.param](waggle.home, waggle.bin, model)
    add_shell_programs(waggle.bin)
    waggle.commit("Add a price", {"price.sh": "PRICE=1\n", "check.sh": CHECK})
    return request.param


def test_a_writing_run_runs_the_tests_and_leaves_a_diff(waggle, model, executor):
    model.play(Shell("echo PRICE=2 > price.sh"), Write("NOTES.md", "Doubled."), Shell("sh check.sh"), Say())

    run = waggle.json("run", TASK, "--executor", executor, "--write", "--yes", "--verify", "sh check.sh")

    assert (run["status"], run["verification"], run["result"]) == ("completed", "passed", ANSWER)
    assert "1 test passed" in model.requests[-1].tool_output
    diff = waggle("runs", "diff").stdout.splitlines()
    assert [line.split(" b/")[-1] for line in diff if line.startswith("diff ")] == ["NOTES.md", "price.sh"]
    assert {"+Doubled.", "-PRICE=1", "+PRICE=2"} <= set(diff)
    assert waggle.git("status", "--short") == ""


@pytest.mark.parametrize("executor", ["claude-code"], indirect=True)
def test_approvals_are_answered_from_the_terminal(waggle, model, executor):
    model.play(Write(".mcp.json", "{}"), Shell(f"curl -s --noproxy '' {model.url}/page"), Say())
    run = waggle.json("run", TASK, "--executor", executor, "--write", "--yes", "--detach")

    for name, answer in [("Write", "allow"), ("Network", "deny")]:
        [question] = eventually(lambda: waggle.json("approvals")["approvals"])
        assert (question["name"], waggle.json("runs", "show")["status"]) == (name, "waiting_for_approval")
        waggle("approvals", answer, question["id"])

    assert waggle.wait_for(run)["status"] == "completed"
    assert "b/.mcp.json" in waggle("runs", "diff").stdout
    assert "/page" not in [request.path for request in model.other_requests]


def test_a_follow_up_keeps_the_conversation_and_the_restrictions_and_counts_its_own_tokens(waggle, model, executor):
    model.play(Say("The price is one."))
    first = waggle.json("run", TASK, "--executor", executor, "--yes")
    model.play(Write(waggle.project / "new.txt"), Shell("touch shell.txt"), Say())

    second = waggle.json("runs", "resume", "Now change it.", "--yes")

    assert (second["status"], second["sessionId"]) == ("completed", first["sessionId"])
    assert all(text in model.requests[-1].text for text in (TASK, "The price is one.", "Now change it."))
    assert waggle.git("status", "--short") == ""
    assert [run["usage"] for run in (first, second)] == [
        {"inputTokens": 140, "outputTokens": 20},
        {"inputTokens": 420, "outputTokens": 60},
    ]


def test_after_a_usage_limit_the_same_session_resumes_once_with_its_work(waggle, model, executor):
    waggle.env |= {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy"}
    waggle.json("propose", TASK)
    limit = UsageLimit(int(time.time()) + 12)
    model.play(Shell("echo PRICE=2 > price.sh"), limit, Shell("sh check.sh"), Say())
    first = waggle.json("run", TASK, "--executor", executor, "--write", "--yes", expect=1)

    waiting = waggle.json("runs", "wait")
    second = waggle.wait_for(waiting)

    assert (first["failure"]["kind"], waiting["status"]) == ("rate_limited", "waiting_for_limit")
    assert (second["status"], second["sessionId"]) == ("completed", first["sessionId"])
    assert (len(model.requests), second["usage"]["outputTokens"]) == (4, 40)
    assert "1 test passed" in model.requests[-1].tool_output
