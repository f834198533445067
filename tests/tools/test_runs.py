"""How runs of the real CLIs begin and end."""

import subprocess
from datetime import UTC, datetime

import pytest

from support.model_server import ANSWER, Call, Cut, NoCredit, Read, Refuse, Say, Shell, UsageLimit
from waggle.executor import Message, Notice, Outcome, Started, ToolCall, ToolResult, Usage

pytestmark = pytest.mark.real


def without_retries(user, url):
    user.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    user.configure_codex(
        f'model_provider = "once"\n[model_providers.once]\nname = "once"\nbase_url = "{url}/v1"\n'
        "request_max_retries = 0\nstream_max_retries = 0"
    )


def test_a_run_reports_its_steps_answer_model_and_usage(user, model):
    model.play(Read(user.repo / "README.md"), Say())

    run = user.run()

    asked_for = model.requests[0].body["model"]
    assert run.outcome == Outcome(result=ANSWER, usage=Usage(input_tokens=280, output_tokens=40), model=asked_for)
    assert [type(event) for event in run.events] == [Started, ToolCall, ToolResult, Message]
    _, call, result, _ = run.events
    assert "README.md" in call.text
    assert result.ok
    assert "A to-do list." in result.text


def test_a_long_message_arrives_exactly(user, model):
    message = '--help "quoted" \\ é 日本語 🐝\n\t' * 4000 + "end"

    user.run(message)

    assert message in model.requests[0].text


def test_an_answer_that_sounds_like_an_error_is_an_answer(user, model):
    text = "unexpected status 401 Unauthorized. You’ve hit your usage limit."
    model.play(Say(text))

    assert user.run().outcome.result == text


def test_the_users_model_and_effort_are_kept_unless_the_job_names_a_model(user, model):
    user.configure_claude(model="claude-opus-5-6", effortLevel="low")
    user.configure_codex('model = "gpt-chosen"\nmodel_reasoning_effort = "low"')
    chosen = {"claude-code": "claude-opus-5-6", "codex": "gpt-chosen"}[user.tool_id]

    assert user.readiness().model == chosen
    assert [user.run().outcome.model, user.run(model="another").outcome.model] == [chosen, "another"]
    assert [request.body["model"] for request in model.requests] == [chosen, "another"]
    assert '"effort":"low"' in model.requests[0].raw


def test_the_agent_sees_history_and_uncommitted_changes(user, model):
    user.write("README.md", "A shopping list.\n")
    steps = {
        "claude-code": [Call("mcp__git__log", {}), Call("mcp__git__diff", {})],
        "codex": [Shell("git log; git diff")],
    }
    model.play(*steps[user.tool_id], Say())

    user.run()

    assert "Start a to-do list" in model.requests[-1].tool_output
    assert "+A shopping list." in model.requests[-1].tool_output


def test_a_run_in_a_subfolder_reads_the_whole_checkout(user, model):
    subfolder = user.write("src/app.py", "").parent
    model.play(Read(user.repo / "README.md"), Say())

    user.run(cwd=subfolder)

    assert "A to-do list." in model.requests[-1].tool_output


def test_a_folder_outside_git_will_do(user, model):
    notes = user.write(user.home / "notes/list.txt", "Buy honey.")
    model.play(Read(notes), Say())

    assert user.run(cwd=notes.parent).outcome.result == ANSWER
    assert "Buy honey." in model.requests[-1].tool_output


def test_instruction_files_are_those_that_only_the_bare_tool_sends(user, model):
    names = ["AGENTS.md", "CLAUDE.local.md", ".claude/rules/a/style.md", "src/more.md", "src/quoted.md"]
    names += ["src/AGENTS.md", "src/AGENTS.override.md", "src/CLAUDE.md", "other/CLAUDE.md", "other/AGENTS.md"]
    names += ["../.claude/CLAUDE.md", "../.claude/rules/mine.md", "../.codex/AGENTS.md"]
    files = {user.write(name, f"<{name}>"): f"<{name}>" for name in names}
    files[user.write("CLAUDE.md", "Main file. @src/more.md `see @src/quoted.md here`")] = "Main file."
    files[user.write(".claude/rules/scoped.md", "---\npaths:\n  - web/**\n---\n<scoped>")] = "<scoped>"
    cwd = user.repo / "src"

    user.run_bare(cwd=cwd)
    user.run(cwd=cwd)

    bare, supervised = ({path for path in files if files[path] in request.text} for request in model.requests)
    assert set(user.tool.instruction_files(user.repo, cwd, user.env)) == bare - supervised != set()
    assert all(str(path) in " ".join(user.readiness().notices) for path in supervised)


def test_a_refused_key_ends_the_run_at_the_first_retry(user, model):
    model.play(Refuse(401, "Incorrect API key provided: sk-dum***nai."))

    run = user.run()

    assert run.outcome.failure.kind == "auth"
    assert len(model.requests) < 4
    assert "sk-" not in run.outcome.failure.message


@pytest.mark.parametrize(
    ("step", "kind"),
    [(Refuse(429), "rate_limited"), (NoCredit(), "quota"), (Refuse(500), "provider"), (Cut(), "provider")],
    ids=["429", "no credit", "500", "cut"],
)
def test_a_providers_failure_is_classified(user, model, step, kind):
    without_retries(user, model.url)
    model.play(step)

    outcome = user.run().outcome

    assert (outcome.result, outcome.failure.kind, outcome.failure.resets_at) == (None, kind, None)


def test_a_usage_limit_has_the_providers_reset_time(user, model):
    user.env |= {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy"}
    resets_at = int(datetime.now(UTC).timestamp()) + 7200
    model.play(UsageLimit(resets_at))

    failure = user.run().outcome.failure

    assert (failure.kind, failure.resets_at) == ("rate_limited", datetime.fromtimestamp(resets_at, UTC))


def test_an_unreachable_server_is_a_failure(user, model):
    without_retries(user, model.url)
    model.shutdown()
    model.server_close()

    assert user.run().outcome.failure.kind == "provider"


def test_a_passing_fault_is_a_notice(user, model):
    model.play({"claude-code": Refuse(500), "codex": Cut()}[user.tool_id], Cut(), Say())

    run = user.run()

    assert run.outcome.result == ANSWER
    assert Notice in map(type, run.events)


@pytest.mark.parametrize("session_id", ["11111111-1111-4111-8111-111111111111", "--no-such-session"])
def test_an_unknown_session_is_a_failure_and_not_a_fresh_start(user, model, session_id):
    run = user.run(session_id=session_id)

    assert "no longer has that session" in run.outcome.failure.message
    assert Started not in map(type, run.events)


@pytest.mark.parametrize("tool_id", ["claude-code"])
def test_part_of_a_reply_is_a_sign_of_life(user, model):
    assert user.run().pulses == 1


def test_a_run_leaves_the_fingerprint_and_the_config_alone(user, model):
    config = user.configure_claude(language="French") if user.tool_id == "claude-code" else user.configure_codex("")
    before = user.tool.fingerprint(user.env), config.read_bytes()

    assert user.run().outcome.result == ANSWER

    assert (user.tool.fingerprint(user.env), config.read_bytes()) == before


def test_readiness_calls_no_model_and_has_no_doubts(user, model):
    printed = subprocess.run([user.program, "--version"], env=user.env, capture_output=True, text=True).stdout

    readiness = user.readiness()

    assert (readiness.healthy, readiness.supported, readiness.remedy) == (True, True, None)
    assert readiness.version in printed.split()
    assert not [notice for notice in readiness.notices if "newer" in notice or "failed" in notice]
    assert model.requests == []
