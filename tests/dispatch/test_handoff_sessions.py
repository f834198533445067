"""A person's own session, handed to a supervised run or to another tool in their terminal."""

import json
import re
import stat
import uuid

import pexpect
import psutil
import pytest

from support.components import RUN_BY_PYTHON
from support.desk import Desk
from support.hooked import HookedSession
from support.model_server import Call, Say, Shell
from support.user import eventually

GOAL = "Add retries with backoff to the webhook sender."
TOKEN = "ghp_" + "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"
TERMINAL_TOOL = f"""{RUN_BY_PYTHON}
import json, os, sys
if not os.isatty(0):
    sys.exit("It is no executor.")
with open(__file__ + ".log", "w") as log:
    json.dump(dict(args=sys.argv[1:], cwd=os.getcwd(), workspace=os.environ["WAGGLE_WORKSPACE_ID"]), log)
input("The tool is open.")
"""


def parts(text):
    return dict(re.findall(r'under="([^"]+)">\n(.*?)\n</waggle-memory>', text, re.S))


def handed(waggle, claude, *options):
    waggle("handoff", "--to", "claude-code", "--yes", *options)
    return parts(claude.starts[-1]["message"])


def use(session, name, arguments, ending="PostToolUse", **result):
    call = {"tool_name": name, "tool_input": arguments, "tool_use_id": str(uuid.uuid4())}
    session.fire("PreToolUse", **call)
    session.fire(ending, **call, **result)


def talk(session, *turns):
    for prompt, answer in turns:
        session.prompt(prompt)
        session.answer(answer)


@pytest.fixture
def codex(waggle):
    """A stand-in for Codex in a terminal. Calling it gives what it was started with."""
    (program := waggle.bin / "codex").write_text(TERMINAL_TOOL)
    program.chmod(0o755)
    waggle.env["CODEX_API_KEY"] = "sk-dummy"
    log = waggle.bin / "codex.log"
    return lambda: json.loads(log.read_text()) if log.exists() else None


def test_a_hundred_turns_whose_goal_changed_are_handed_over_with_the_new_goal(waggle, claude, session):
    waggle.commit("Begin", {"sender.py": "", "old.py": ""})
    talk(session, ("Build a CSV export for the orders page.", "Started.\n\nNext steps:\n- stream the CSV rows"))
    use(session, "TodoWrite", {"todos": [{"content": "Quote the CSV cells", "status": "pending"}]})
    talk(session, ("From now on always use pnpm in this repo, never npm.", "Understood."))
    for turn in range(58):
        prompt = [f"Add column number {turn} to the export.", "ok continue", f"Why is row {turn} empty?"][turn % 3]
        talk(session, (prompt, f"Export step {turn} is in place."))
    talk(session, (pivot := f"Change of plan, deliveries are being lost. {GOAL}", "Looking at the sender."))
    talk(session, ("go on", "I tried the tenacity decorator, but it blocks the event loop."))
    use(session, "Bash", {"command": "git checkout -- sender.py"}, tool_response={"stdout": ""})
    talk(session, ("Cap the backoff at five minutes.", "I chose full jitter because it spreads the load."))
    for turn in range(36):
        prompt = ["ok", "run the tests again", f"What does attempt {turn} log?", "looks good, keep going"][turn % 4]
        talk(session, (prompt, f"Retry step {turn} is in place."))
    todos = {"Write the retry loop": "completed", "Persist attempts": "in_progress", "Document retries": "pending"}
    use(session, "TodoWrite", {"todos": [{"content": text, "status": status} for text, status in todos.items()]})
    use(session, "Bash", {"command": "uv run pytest"}, tool_response={"stdout": "9 passed"})
    failure = "noise\n" * 5000 + f"token={TOKEN}\nFAILED test_gives_up\n1 failed, 9 passed"
    use(session, "Bash", {"command": "uv run pytest -x"}, "PostToolUseFailure", error=failure)
    use(session, "Bash", {"command": "cat pytest.ini"}, tool_response={"stdout": "[pytest]"})
    talk(session, ("ok continue", "One test still fails."))
    (waggle.project / "sender.py").write_text("retry")
    (waggle.project / "back off é.py").write_text("wait")
    (waggle.project / "old.py").unlink()

    told = handed(waggle, claude)

    assert sum(map(len, told.values())) <= 6000
    test_output = told.pop("Last test output")
    assert test_output.startswith("$ uv run pytest -x (failed)\n")
    assert test_output.endswith("FAILED test_gives_up\n1 failed, 9 passed")
    assert told == {
        "Current goal": f"{pivot}\nAsked since, the latest last:\n- Cap the backoff at five minutes.",
        "Where it stopped": "The agent's last words: One test still fails.",
        "Remaining steps": "- Persist attempts (begun)\n- Document retries",
        "Decisions": "- The agent: I chose full jitter because it spreads the load.\n"
        "- The user: From now on always use pnpm in this repo, never npm.",
        "Changed files": "deleted old.py\nmodified sender.py\nadded back off é.py",
        "Abandoned attempts": "- Undone with: git checkout -- sender.py\n"
        "- The agent: I tried the tenacity decorator, but it blocks the event loop.",
    }
    assert TOKEN.encode() not in waggle.stored_bytes()
    assert [each["content"] for each in waggle.feed("tool:called")].count("Bash uv run pytest -x") == 1


def test_an_imported_session_is_handed_over_from_its_excerpts(waggle, claude):
    turns = [("user", GOAL), ("assistant", "The loop is in.\n\nStill to do:\n1. Add jitter"), ("user", "thanks")]
    rows = [
        {"type": role, "sessionId": "past", "cwd": str(waggle.project), "timestamp": f"2026-03-01T10:0{minute}:00Z"}
        | {"uuid": str(minute), "message": {"role": role, "content": [{"type": "text", "text": text}]}}
        for minute, (role, text) in enumerate(turns)
    ]
    (folder := waggle.home / ".claude/projects/shop").mkdir(parents=True)
    (folder / "past.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    waggle("import", "--yes")

    told = handed(waggle, claude)

    assert (told["Current goal"], told["Remaining steps"]) == (GOAL, "- Add jitter")
    assert told.keys() == {"Current goal", "Where it stopped", "Remaining steps"}


def test_an_accepted_plan_and_the_edits_serve_where_there_is_no_list_and_no_git(waggle, claude, session):
    (folder := waggle.root / "plain").mkdir()
    plain = HookedSession(waggle, cwd=folder)
    plain.prompt(GOAL)
    use(plain, "ExitPlanMode", {}, tool_response={"plan": "# Retries\n\n1. Write the loop\n2. Add jitter"})
    use(plain, "Write", {"file_path": "sender.py", "content": "retry"}, tool_response={})
    plain.fire("PreToolUse", tool_name="Bash", tool_input={"command": "pytest"}, tool_use_id="never-ended")

    waggle("handoff", "--to", "claude-code", "--yes", cwd=folder)

    assert parts(claude.starts[-1]["message"]) == {
        "Current goal": GOAL,
        "Remaining steps": "- Write the loop\n- Add jitter",
        "Changed files": "edited sender.py",
        "Last test output": "$ pytest\nIts output was not recorded.",
    }


def test_two_sessions_are_a_question_and_a_run_is_no_session(waggle, claude, session, codex):
    assert "no session of yours" in waggle.refusal("handoff", "--to", "claude-code", "--yes")
    talk(session, (GOAL, "Begun."))
    talk(HookedSession(waggle), ("Translate the settings page into German.", "Begonnen."))

    listed = waggle("handoff", "--to", "claude-code", "--yes", expect=1).stderr
    assert all(text in listed for text in (GOAL, "German", session.fields["session_id"], "--session ID"))
    assert not claude.starts
    assert handed(waggle, claude, "--session", session.fields["session_id"][:8])["Current goal"] == GOAL
    assert "No single session" in waggle.refusal("handoff", "--to", "claude-code", "--session", "session-1")

    with waggle.terminal("handoff", "--to", "codex") as terminal:
        terminal.expect(r"Which session\? \[1-2\]")
        terminal.sendline("2")
        terminal.expect("backoff")
        terminal.expect(r"\[y/N\]")
        terminal.sendline("n")
        terminal.expect("Nothing was sent")
    assert codex() is None


def test_a_run_that_took_over_a_session_hands_its_goal_on(waggle, claude, session):
    talk(session, (GOAL, "Begun."))
    run = waggle.json("handoff", "--to", "claude-code", "--yes")

    waggle("handoff", run["id"], "--to", "claude-code", "--yes", env={"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"})

    assert parts(claude.starts[-1]["message"])["Current goal"] == GOAL


@pytest.mark.parametrize(
    ("label", "reason"),
    [("--sensitivity=private", "private"), ("--sensitivity=confidential", "confidential"), ("--personal", "personal")],
)
def test_a_session_is_as_guarded_as_what_it_was_sent_even_after_a_compaction(waggle, claude, session, label, reason):
    waggle.configure('[destinations]\n"127.0.0.1:1" = "local"\n')
    waggle.remember("Zanzibar's webhooks are never retried.", "--kind", "constraint", label)
    waggle("policy", "personal", "on")
    local = HookedSession(waggle, env={"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"})
    assert "Zanzibar" in local.start()
    talk(local, (GOAL, "Begun, leaving Zanzibar out."))
    local.fire("PreCompact")
    waggle("policy", "personal", "off")

    assert f"It is {reason}" in waggle.refusal("handoff", "--to", "claude-code", "--yes")
    assert not claude.starts


def test_purging_reaches_a_sessions_test_output(waggle, session):
    use(session, "Bash", {"command": "npm test"}, tool_response={"stdout": "quokka passed"})
    assert b"quokka" in waggle.stored_bytes()

    waggle("purge", "--yes")

    assert b"quokka" not in waggle.stored_bytes()


def test_the_other_tool_opens_in_the_sessions_folder_with_just_what_was_confirmed(waggle, session, codex):
    (folder := waggle.project / "api").mkdir()
    talk(HookedSession(waggle, cwd=folder), (GOAL, "Begun with the quokka queue."))

    with waggle.terminal("handoff", "--to", "codex") as terminal:
        terminal.expect(r"openai.*\[y/N\]")
        terminal.sendline("2")
        terminal.expect(r"\[y/N\]")
        terminal.sendline("y")
        terminal.expect("The tool is open")
        [file] = (waggle.waggle_home / "handoffs").iterdir()
        [prompt] = codex()["args"]
        assert (codex()["cwd"], codex()["workspace"]) == (str(folder), waggle.workspace_id)
        assert str(file) in prompt
        assert "backoff" not in " ".join(psutil.Process(terminal.pid).cmdline())
        assert (stat.S_IMODE(file.stat().st_mode), parts(file.read_text())) == (0o600, {"Current goal": GOAL})
        [receipt] = waggle.json("receipts")["receipts"]
        assert (receipt["path"], receipt["destination"], receipt["text"]) == ("handoff", "openai", file.read_text())
        assert [each["pid"] for each in waggle.json("tools", "processes")["processes"]] == [terminal.pid]
        terminal.sendline()
        terminal.expect(pexpect.EOF)
    eventually(lambda: not file.exists())

    talk(HookedSession(waggle, "codex"), (prompt, "I have read it."), ("ok go on", "Jitter is in."))
    assert waggle.found("Waggle hands session") == []
    [latest] = waggle.api.get(f"/api/workspaces/{waggle.workspace_id}/sessions").json()["sessions"]
    ask = {"workspaceId": waggle.workspace_id, "sessionId": latest["id"], "to": "codex", "env": waggle.env}
    assert parts(waggle.post("/api/handoffs/preview", **ask)["message"])["Current goal"] == GOAL


@pytest.mark.parametrize("change", ["session", "policy"])
def test_what_changes_after_the_preview_stops_the_opening(waggle, session, codex, change):
    talk(session, (GOAL, "Begun."))

    with waggle.terminal("handoff", "--to", "codex") as terminal:
        terminal.expect(r"\[y/N\]")
        session.answer("Something unseen.") if change == "session" else waggle("policy", "deny", "openai")
        terminal.sendline("y")
        terminal.expect("changed since the preview" if change == "session" else "denies openai")

    assert (codex(), waggle.json("receipts")["receipts"]) == (None, [])


@pytest.mark.real
def test_claude_codes_own_task_list_and_test_output_are_handed_to_codex(waggle, model, session):
    desk = Desk(waggle, model)
    desk.set_up("claude-code", "codex")
    waggle.commit("Begin", {"test.sh": "echo 7 passed\n"})
    tasks = [Call("TaskCreate", {"subject": text, "description": text}) for text in ("Write the loop", "Add jitter")]
    model.play(*tasks, Call("TaskUpdate", {"taskId": "1", "status": "completed"}), Shell("sh test.sh"), Say("Begun."))
    waggle.env["CLAUDE_CODE_ENABLE_TODO_TOOLS"] = waggle.env["CLAUDE_CODE_ENABLE_TASKS"] = "1"
    desk.ask("claude-code", GOAL, "--allowedTools=Bash")
    model.play(Say())

    waggle("handoff", "--to", "codex", "--yes")

    assert parts(model.requests[-1].text) == {
        "Current goal": GOAL,
        "Where it stopped": "The agent's last words: Begun.",
        "Remaining steps": "- Add jitter",
        "Last test output": "$ sh test.sh\n7 passed",
    }
