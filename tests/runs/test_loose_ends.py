"""What `waggle runs` says is not over, and which run a command takes when it is given none."""

from support.user import eventually
from support.writing import write

TASK = ("run", "fix the exporter", "--yes")


def loose(waggle):
    return {name: [each["id"] for each in found] for name, found in waggle.json("runs").items() if found}


def test_a_limited_run_is_cut_off_until_something_goes_on_with_it(waggle, claude):
    claude.behave("finish() if resumed else hit_limit(time.time() + 3600)")
    limited = waggle.json(*TASK, expect=1)["id"]
    assert loose(waggle) == {"cutOff": [limited]}

    waiting = waggle.json("runs", "wait")["id"]
    assert loose(waggle) == {"underWay": [waiting]}
    assert "It goes on at" in waggle("runs", "show").stdout
    waggle("runs", "cancel")
    assert loose(waggle) == {"cutOff": [limited]}

    waggle("executors", "reset", "claude-code")
    resumed = waggle.json("runs", "resume", limited, "--yes")["id"]
    assert loose(waggle) == {}
    shown = waggle("runs", "show", limited).stdout
    assert f"waggle runs show {resumed[:8]}" in shown and "waggle runs wait" not in shown


def test_an_interrupted_run_is_over_once_it_is_asked_again_or_its_work_is_discarded(waggle, claude):
    waggle.commit("Start")
    claude.behave("time.sleep(600)")
    question = waggle.json(*TASK, "--detach")["id"]
    edit = waggle.json("run", "fix the importer", "--write", "--yes", "--detach")["id"]
    eventually(lambda: len(claude.starts) == 2)
    waggle.kill_sidecar()
    assert loose(waggle) == {"cutOff": [edit, question]}
    assert "give the RUN_ID" in waggle.refusal("handoff", "--to", "claude-code", "--yes")

    claude.behave("finish()")
    waggle(*TASK)
    waggle("runs", "discard", edit, "--yes")
    assert loose(waggle) == {}


def test_a_later_question_does_not_hide_changes_nor_get_them_discarded_unseen(waggle, claude):
    waggle.commit("Start")
    writer = write(waggle, claude, "echo new > new.txt")["id"]
    claude.behave("finish()")
    waggle(*TASK)

    assert loose(waggle) == {"unsettled": [writer]}
    assert "fix the billing export" in waggle("runs", "worktrees").stdout
    for unseen in ("discard", "apply"):
        assert "was read-only" in waggle.refusal("runs", unseen, "--yes")
    with waggle.terminal("runs", "apply") as terminal:
        terminal.expect("Apply this")
        terminal.sendline("y")
        terminal.expect("Applied")
    assert (waggle.project / "new.txt").read_text() == "new\n"


def test_a_run_cut_off_since_the_last_session_is_offered_for_a_handoff(waggle, claude, session):
    session.prompt("Please add paging to the invoice list")
    claude.behave("hit_limit()")
    limited = waggle.json(*TASK, expect=1)["id"]
    waggle("executors", "reset", "claude-code")

    assert f"For run {limited[:8]}" in waggle("handoff", "--to", "claude-code", expect=1).stderr
    claude.behave("finish()")
    with waggle.terminal("handoff", "--to", "claude-code") as terminal:
        terminal.expect("Which one")
        terminal.sendline("1")
        terminal.expect("Run on")
        terminal.sendline("y")
        terminal.expect("completed")
    assert waggle.json("runs", "show")["continues"] == limited


def test_launching_a_tool_whose_vendor_is_denied_asks_first(waggle, claude):
    waggle("token")
    waggle.configure("misspelt = true")
    waggle("policy", "deny", "anthropic")

    for reason in ("a destination.*misspelt", "anthropic"):
        with waggle.terminal("launch", "claude-code", "--version") as terminal:
            terminal.expect(f"This workspace denies {reason}.*all the same")
            terminal.sendline("n")
            assert "Claude Code)" not in terminal.read()
        waggle.configure()


def test_runs_and_receipts_of_every_workspace_say_whose_they_are(waggle, claude):
    waggle(*TASK, cwd=waggle.repository("bank"))
    assert " bank " in waggle("runs", "list", "--all").stdout
    assert waggle("receipts", "--all").stdout.endswith(" bank\n")


def test_a_misspelt_destination_does_not_pass_for_protection(waggle, claude):
    warning = "None of your executors sends to antropic. They send: claude-code to anthropic."
    assert warning in waggle("policy", "deny", "Antropic").stderr
    assert warning in waggle("receipts", "--to", "antropic", "--csv").stderr
    assert "None of" not in waggle("policy", "deny", "anthropic").stderr
