import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.components import RUN_BY_PYTHON
from support.user import eventually

TASK = ("run", "fix the exporter", "--write", "--yes")
ASKS = "ask('https://docs.example/api'); finish(answer())"


@pytest.fixture(autouse=True)
def project(waggle, claude):
    waggle.commit("Start")
    claude.behave(ASKS)


def question(waggle):
    (approval,) = eventually(lambda: waggle.api.get("/api/approvals").json()["approvals"])
    return approval


def test_a_question_is_answered_once_however_many_race(waggle):
    run = waggle.json(*TASK, "--detach")
    approval = question(waggle)
    assert waggle.json("runs", "show")["status"] == "waiting_for_approval"
    assert "https://docs.example/api" in waggle("approvals").stdout

    with ThreadPoolExecutor(6) as pool:
        answers = [
            pool.submit(waggle.api.post, f"/api/approvals/{approval['id']}", json={"allow": True}) for _ in range(6)
        ]

    assert sorted(answer.result().status_code for answer in answers) == [200] + [409] * 5
    assert waggle.wait_for(run)["result"] == "allow"


@pytest.mark.parametrize(("typed", "result"), [("y", "allow"), ("", "deny")])
def test_the_terminal_asks(waggle, typed, result):
    with waggle.terminal(*TASK) as terminal:
        terminal.expect("docs.example/api")
        terminal.expect(r"Allow it\? \[y/N\]")
        terminal.sendline(typed)
        terminal.expect("completed, unverified")
    assert waggle.json("runs", "show")["result"] == result


def test_the_terminal_stops_asking_once_it_is_answered_elsewhere(waggle):
    with waggle.terminal(*TASK) as terminal:
        terminal.expect(r"Allow it\?")
        waggle("approvals", "deny", question(waggle)["id"][:8])
        terminal.expect("denied by the user")
        terminal.expect("completed")


def test_silence_denies_and_does_not_count_as_a_stall(waggle):
    waggle.configure("[runs]\napproval_seconds = 4\nstall_seconds = 3")
    assert waggle.json(*TASK)["result"] == "deny"


def test_by_policy_silence_holds(waggle):
    waggle.configure("[runs]\napproval_seconds = 0.1\nunanswered_approvals = 'hold'")
    run = waggle.json(*TASK, "--detach")
    assert question(waggle)["deniedAt"] is None
    waggle("approvals", "allow", question(waggle)["id"])
    assert waggle.wait_for(run)["result"] == "allow"


@pytest.mark.parametrize("ending", ["cancel", "restart", "withdraw", "exit"])
def test_a_stale_question_cannot_be_answered(waggle, claude, ending):
    later = {"withdraw": "emit(type='control_cancel_request', request_id='R'); time.sleep(600)", "exit": "sys.exit(1)"}
    claude.behave(f"ask('https://docs.example'); await_file('go'); {later.get(ending, 'pass')}")
    waggle(*TASK, "--detach")
    approval = question(waggle)

    {"cancel": lambda: waggle("runs", "cancel"), "restart": waggle.kill_sidecar}.get(
        ending, (waggle.root / "go").touch
    )()

    eventually(lambda: waggle.json("runs", "show")["status"] != "waiting_for_approval")
    assert "open" in waggle.refusal("approvals", "allow", approval["id"])


def test_the_desktop_is_told_of_a_question_and_of_a_detached_runs_end(waggle):
    told, program = waggle.root / "told", waggle.bin / "notify-send"
    program.write_text(
        f"{RUN_BY_PYTHON}\nimport json, sys\nprint(json.dumps(sys.argv[-2:]), file=open({str(told)!r}, 'a'))"
    )
    program.chmod(0o755)

    def notices():
        return [json.loads(line) for line in told.read_text().splitlines()] if told.exists() else []

    waggle("run", "fix <b>$(it)</b>", "--write", "--yes", "--detach")
    eventually(notices)
    waggle("approvals", "deny", question(waggle)["id"])

    eventually(lambda: len(notices()) == 2)
    assert notices()[0][0] == "Waggle: claude-code asks for approval"
    assert notices()[1] == ["Waggle: claude-code completed", "fix &lt;b&gt;$(it)&lt;/b&gt;"]
