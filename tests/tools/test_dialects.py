"""What each tool's hooks say, and where its sessions send their text. Cursor's payloads follow its documentation."""

import json
import os
import time
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waggle.tools import find_tool, load_tools
from waggle.tools.claude_code.dialect import ClaudeDialect
from waggle.tools.codex.dialect import CodexDialect
from waggle.tools.hook_events import HookEvent
from waggle.tools.routes import Address

PROJECT = Path("/srv/shop")
UNKNOWN, ANTHROPIC, OPENAI = Address(), Address("anthropic"), Address("openai")
NEAR, FAR = Address("127.0.0.1", "127.0.0.1:11434"), Address("llm.example", "llm.example")
NEAR_URL, FAR_URL = "http://127.0.0.1:11434/v1", "https://llm.example/v1"
SPEAKERS = [tool.id for tool in load_tools().values() if tool.dialect]


def parse(tool_id, name, env=None, **fields):
    payload = {"hook_event_name": name, "session_id": "s", "cwd": str(PROJECT), **fields}
    return find_tool(tool_id).dialect.parse(payload, env or {})


def event(kind, text="", **fields):
    return HookEvent(kind, "s", PROJECT, text, **fields)


def prompt(text, **fields):
    return event("user-prompt-submit", text, takes_context=True, **fields)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return str(path)


def lines(*rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


@pytest.fixture
def env(tmp_path):
    return {"HOME": str(tmp_path)}


OPENING = event("session-start", takes_context=True, opens_context=True)
PATCH = "*** Begin Patch\n*** Update File: a.py\n+password = 1\n*** Add File: b.py\n+x\n*** End Patch"


@pytest.mark.parametrize("tool_id", ["claude-code", "codex"])
@pytest.mark.parametrize(
    ("name", "fields", "expected"),
    [
        ("SessionStart", {"source": "startup"}, OPENING),
        ("SessionStart", {"source": "compact"}, OPENING),
        ("SessionStart", {"source": "resume"}, replace(OPENING, opens_context=False)),
        ("UserPromptSubmit", {"prompt": "<b>Hi", "prompt_id": "t", "turn_id": "t"}, prompt("<b>Hi", step_id="t")),
        ("UserPromptSubmit", {"prompt": "Always use tabs", "agent_id": "a1"}, None),
        ("UserPromptSubmit", {"prompt": ["Hi"]}, None),
        (
            "PreToolUse",
            {"tool_name": "Write", "tool_input": {"content": "text", "file_path": "a.py"}, "tool_use_id": "c"},
            event("pre-tool-use", "a.py", tool_name="Write", step_id="c"),
        ),
        (
            "PostToolUse",
            {"tool_name": "apply_patch", "tool_input": {"command": PATCH}, "tool_response": "Done"},
            event("post-tool-use", "a.py b.py", tool_name="apply_patch"),
        ),
        ("Stop", {"last_assistant_message": "Done."}, event("stop", "Done.")),
        ("Stop", {"last_assistant_message": None}, event("stop")),
        ("SubagentStop", {"last_assistant_message": "Done."}, None),
        ("PreCompact", {"trigger": "auto"}, event("pre-compact")),
        ("SessionEnd", {"cwd": "relative"}, replace(event("session-end"), cwd=None)),
    ],
)
def test_claude_code_and_codex_say_the_same(tool_id, name, fields, expected):
    assert parse(tool_id, name, **fields) == expected


def test_claude_codes_own_notification_is_not_a_prompt():
    assert parse("claude-code", "UserPromptSubmit", prompt="<task-notification>\n<task-id>1</task-id>") is None


@pytest.mark.parametrize(("error", "kind"), [("rate_limit", "rate_limited"), ("billing_error", "quota"), ("x", None)])
def test_an_api_error_in_claude_code_is_no_answer_but_may_be_a_limit(error, kind):
    stop = parse("claude-code", "StopFailure", error=error, last_assistant_message="API Error")

    assert (stop.type, stop.text, stop.limit and stop.limit.kind) == ("stop", "", kind)


def codex_event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


@pytest.mark.parametrize(
    ("message", "info", "age_s", "retried", "kind"),
    [
        ("You’ve hit your usage limit.", "usage_limit_exceeded", 0, False, "rate_limited"),
        ("Quota exceeded.", "usage_limit_exceeded", 0, False, "quota"),
        ("429", {"response_too_many_failed_attempts": {"http_status_code": 429}}, 0, False, "rate_limited"),
        ("500", {"response_too_many_failed_attempts": {"http_status_code": 500}}, 0, False, None),
        ("Quota exceeded.", "usage_limit_exceeded", 86_400, False, None),
        ("Quota exceeded.", "usage_limit_exceeded", 0, True, None),
    ],
)
def test_codex_reports_a_limit_that_ended_its_last_turn_lately(tmp_path, message, info, age_s, retried, kind):
    error = {"message": message, "codex_error_info": info}
    rows = [codex_event("task_complete", error=error, completed_at=int(time.time()) - age_s)]
    rows += [codex_event("task_started"), codex_event("task_complete")] * retried

    limit = parse("codex", "SessionEnd", transcript_path=write(tmp_path / "rollout", lines(*rows))).limit

    assert (limit and limit.kind) == kind


CURSOR = {
    "conversation_id": "s",
    "cursor_version": "3.24.0",
    "workspace_roots": [str(PROJECT)],
    "cwd": "/tmp",
    "user_email": "ada@example.com",
}


@pytest.mark.parametrize(
    ("name", "fields", "expected"),
    [
        ("sessionStart", {}, OPENING),
        ("beforeSubmitPrompt", {"prompt": "Hi", "generation_id": "g"}, prompt("Hi", step_id="g")),
        ("afterAgentResponse", {"text": "Done."}, event("stop", "Done.")),
        ("stop", {"status": "completed"}, None),
        (
            "postToolUse",
            {"tool_name": "Shell", "tool_input": {"command": "ls"}, "tool_output": "a.py", "tool_use_id": "c"},
            event("post-tool-use", "ls", tool_name="Shell", step_id="c"),
        ),
        ("preCompact", {}, event("pre-compact")),
        ("sessionEnd", {"workspace_roots": []}, replace(event("session-end"), cwd=None)),
    ],
)
def test_cursors_project_is_its_workspace_root_whichever_hook_it_runs(name, fields, expected):
    through_claude_code = {"CLAUDE_PROJECT_DIR": "/elsewhere"}

    assert [tool_id for tool_id in SPEAKERS if find_tool(tool_id).dialect.claims(CURSOR)] == ["cursor"]
    assert [parse("cursor", name, env, **CURSOR | fields) for env in ({}, through_claude_code)] == [expected] * 2


@pytest.mark.parametrize(
    ("name", "extra", "expected"),
    [
        ("on_session_start", {}, event("session-start")),
        ("pre_llm_call", {"user_message": "Hi", "is_first_turn": True}, prompt("Hi", opens_context=True)),
        ("pre_llm_call", {"user_message": [{"type": "text", "text": "Hi"}, {"type": "image_url"}]}, prompt("Hi")),
        ("pre_llm_call", {"user_message": "Always use tabs", "platform": "subagent"}, None),
        ("pre_llm_call", {"user_message": "[IMPORTANT: Background process 7 completed]"}, None),
        ("post_llm_call", {"user_message": "Review the conversation above and update the skill library."}, None),
        ("post_llm_call", {"assistant_response": "Done.\n\n⚠️ File-mutation verifier: 1\nx"}, event("stop", "Done.")),
        ("post_llm_call", {"assistant_response": "⚠️ No reply: the model returned nothing"}, event("stop")),
        ("on_session_end", {"completed": True}, None),
        ("on_session_finalize", {}, event("session-end")),
    ],
)
def test_hermes_reports_only_the_persons_conversation(name, extra, expected):
    assert parse("hermes", name, extra=extra) == expected


@pytest.mark.parametrize(
    ("reason", "retryable", "retries", "kind"),
    [
        ("rate_limit", True, 1, None),
        ("rate_limit", True, 2, "rate_limited"),
        ("billing", False, 0, "quota"),
        ("auth", False, 0, None),
    ],
)
def test_hermes_reports_a_limit_once_it_gives_up(reason, retryable, retries, kind):
    extra = {"reason": reason, "retryable": retryable, "retry_count": retries, "max_retries": 3}

    stop = parse("hermes", "api_request_error", extra=extra)

    assert (stop and stop.limit.kind) == kind


@pytest.mark.parametrize(("backend", "folder"), [("local", Path("/srv/blog")), ("docker", PROJECT)])
def test_hermes_works_where_its_local_terminal_is(backend, folder):
    assert parse("hermes", "on_session_start", {"TERMINAL_CWD": "/srv/blog", "TERMINAL_ENV": backend}).cwd == folder


@pytest.mark.parametrize(
    ("tool_id", "reported", "typed"),
    [
        ("openclaw", "[Sat 2027-01-02 08:59 UTC] Use [tabs]", "Use [tabs]"),
        ("openclaw", 'Sender: ⟦openclaw:ctx⟧\n```json\n{"id": "+15550100"}\n```\n\nHi\n\nthere', "Hi\n\nthere"),
        ("openclaw", "Hi\n\nContext: ⟦openclaw:ctx⟧\nA topic\n\nmore", "Hi"),
        ("opencode", r'"Say \"hi\" twice"', 'Say "hi" twice'),
        ("opencode", '"a" or "b"', '"a" or "b"'),
    ],
)
def test_a_plugins_prompt_is_what_was_typed(tool_id, reported, typed):
    assert parse(tool_id, "UserPromptSubmit", prompt=reported, new_context=True) == prompt(typed, opens_context=True)


@pytest.mark.parametrize(
    ("tool_id", "printed"),
    [("cursor", {"continue": True, "additional_context": "Café"}), ("hermes", {"context": "Café"})],
)
def test_context_is_printed_in_the_tools_own_words(tool_id, printed):
    assert json.loads(find_tool(tool_id).dialect.reply(prompt("Hi"), "Café")) == printed


@pytest.mark.parametrize(
    ("variables", "settings", "idle", "in_session"),
    [
        ({}, {}, ANTHROPIC, ANTHROPIC),
        ({"ANTHROPIC_BASE_URL": FAR_URL}, {"ANTHROPIC_BASE_URL": FAR_URL}, FAR, FAR),
        ({"ANTHROPIC_BASE_URL": FAR_URL}, {"ANTHROPIC_BASE_URL": NEAR_URL}, NEAR, UNKNOWN),
        ({}, {"ANTHROPIC_BASE_URL": NEAR_URL}, NEAR, UNKNOWN),
        ({"CLAUDE_CODE_USE_BEDROCK": "0"}, {}, ANTHROPIC, ANTHROPIC),
        ({"CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_BEDROCK_BASE_URL": FAR_URL}, {}, FAR, FAR),
        ({"CLAUDE_CODE_USE_VERTEX": "True", "ANTHROPIC_BASE_URL": NEAR_URL}, {}, UNKNOWN, UNKNOWN),
        ({"CLAUDE_CODE_USE_MANTLE": "1"}, {}, UNKNOWN, UNKNOWN),
    ],
)
def test_where_claude_code_sends(tmp_path, env, variables, settings, idle, in_session):
    write(tmp_path / ".claude/settings.json", {"env": settings})
    dialect = ClaudeDialect(managed_dir=tmp_path / "etc")

    assert [dialect.address(payload, env | variables) for payload in ({}, {"cwd": str(PROJECT)})] == [idle, in_session]


def test_codex_is_followed_from_one_provider_to_the_next(tmp_path, env):
    config = f'model_provider = "near"\nmodel_providers.near.base_url = "{NEAR_URL}"\n'
    write(tmp_path / ".codex/config.toml", config + f'model_providers.far.base_url = "{FAR_URL}"')
    dialect, rollout = CodexDialect(system_dir=tmp_path / "etc"), tmp_path / "rollout.jsonl"

    def after(text):
        with rollout.open("a") as file:
            file.write(text)
        return dialect.address({"transcript_path": str(rollout)}, env)

    def switch(name):
        return lines(codex_event("thread_settings_applied", thread_settings={"model_provider_id": name}))

    assert dialect.address({}, env) == NEAR
    assert after("") == UNKNOWN
    assert after(lines({"type": "session_meta", "payload": {"model_provider": "openai"}})) == OPENAI
    assert after(switch("near") + switch("far")[:60]) == NEAR
    assert after(switch("far")[60:]) == FAR
    assert after(switch("defined-on-the-command-line")) == UNKNOWN
    assert after(switch("near")) == NEAR
    write(tmp_path / ".codex/work.config.toml", f'model_providers.near.base_url = "{FAR_URL}"')
    assert after("") == UNKNOWN


CUSTOM = f"model: {{provider: custom, default: qwen3, base_url: '{NEAR_URL}'}}\n"


@pytest.mark.parametrize(
    ("config", "variables", "expected"),
    [
        (CUSTOM, {}, NEAR),
        ("\ufeff# Mine\r\nmodel:\r\n  provider: Anthropic\r\n  default: vendor/qwen3\r\n", {}, ANTHROPIC),
        ("model: {provider: openai-api, default: qwen3}", {"OPENAI_BASE_URL": FAR_URL}, FAR),
        (
            f"model: {{provider: 'custom:a-b', default: qwen3}}\ncustom_providers: [{{name: A B, url: '{FAR_URL}'}}]",
            {},
            FAR,
        ),
        (CUSTOM + f"fallback_model: {{provider: custom, model: b, base_url: '{NEAR_URL}'}}", {}, NEAR),
        (CUSTOM + "fallback_providers: [{provider: openrouter, model: b}]", {}, UNKNOWN),
        (CUSTOM + "auxiliary: {compression: {provider: nous}}", {}, UNKNOWN),
        (CUSTOM, {"CUSTOM_BASE_URL": FAR_URL}, UNKNOWN),
        (CUSTOM.replace("qwen3", "not-the-sessions-model"), {}, UNKNOWN),
        (CUSTOM.replace("custom", "auto"), {}, UNKNOWN),
        ("model: [", {}, UNKNOWN),
    ],
)
def test_where_hermes_sends(tmp_path, env, config, variables, expected):
    write(tmp_path / ".hermes/config.yaml", config)

    assert find_tool("hermes").dialect.address({"extra": {"model": "qwen3"}}, env | variables) == expected


def openclaw(model, **agents):
    provider = {"baseUrl": NEAR_URL, "models": [{"id": "moved", "baseUrl": FAR_URL}]}
    return {"models": {"providers": {"box": provider}}, "agents": {"defaults": {"model": model}, **agents}}


def opencode(model, **more):
    return {"provider": {"box": {"options": {"baseURL": NEAR_URL}}}, "model": model, **more}


@pytest.mark.parametrize(
    ("tool_id", "model", "config", "expected"),
    [
        ("openclaw", "box/a", openclaw({"primary": "box/a", "fallbacks": ["box/b"]}), NEAR),
        ("openclaw", "box/moved", openclaw("box/moved"), FAR),
        ("openclaw", "anthropic/a", openclaw("box/a", entries={"main": {"model": "anthropic/a"}}), ANTHROPIC),
        ("openclaw", "box/a", openclaw({"primary": "box/a", "fallbacks": ["openai/b"]}), UNKNOWN),
        ("openclaw", "box/a", openclaw({"primary": "box/a", "fallbacks": ["box"]}), UNKNOWN),
        ("opencode", "box/a", opencode("box/a"), NEAR),
        ("opencode", "openai/a", opencode("openai/a"), OPENAI),
        ("opencode", "box/a", opencode("box/a", small_model="openai/b"), UNKNOWN),
        ("opencode", "unheard-of/a", opencode("unheard-of/a"), UNKNOWN),
    ],
)
def test_where_a_plugins_tool_sends(tmp_path, env, tool_id, model, config, expected):
    dialect = find_tool(tool_id).dialect
    assert dialect.address({"model": model, "config": config}, env) == expected

    path = {"openclaw": ".openclaw/openclaw.json", "opencode": ".config/opencode/opencode.jsonc"}[tool_id]
    write(tmp_path / path, f"// Mine\n{json.dumps(config)}")
    assert dialect.address({}, env) == expected


def test_a_variable_that_may_have_moved_a_provider_makes_it_unknown(env):
    payload = {"model": "anthropic/a", "config": {}}

    assert find_tool("opencode").dialect.address(payload, env | {"ANTHROPIC_BASE_URL": FAR_URL}) == UNKNOWN


NAMES = """SessionStart UserPromptSubmit PreToolUse Stop StopFailure SessionEnd beforeSubmitPrompt postToolUse
pre_llm_call post_llm_call pre_tool_call api_request_error""".split()  # noqa: SIM905
KEYS = st.sampled_from(
    """cwd prompt error extra tool_name tool_input command transcript_path workspace_roots user_message reason platform
    assistant_response model config provider models agents defaults fallbacks agent base_url""".split()  # noqa: SIM905
)
VALUES = st.recursive(
    st.sampled_from([None, True, 7, "", "text", "/", "/\0", "/" + "x" * 5000, "http://["]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=6,
)


@given(st.sampled_from(NAMES), st.dictionaries(KEYS, VALUES, max_size=8))
def test_no_payload_makes_a_dialect_raise(name, fields):
    payload, env = {"hook_event_name": name, "session_id": "s", **fields}, {"HOME": "/nonexistent"}
    for dialect in (find_tool(tool_id).dialect for tool_id in SPEAKERS):
        parsed = dialect.parse(payload, env)
        assert parsed is None or isinstance(parsed.text, str)
        assert isinstance(dialect.address(payload, env), Address)


if FOLDER := os.environ.get("WAGGLE_RECORDINGS"):
    TURN = "session-start user-prompt-submit pre-tool-use post-tool-use stop"

    @pytest.mark.parametrize(
        ("recording", "kinds"),
        [
            ("claude-code/hooks_write", f"{TURN} session-end"),
            ("claude-code/hooks_shell", f"{TURN} session-end"),
            ("claude-code/hooks_subagent", f"{TURN} stop session-end"),
            ("claude-code/hooks_other", "post-tool-use stop"),
            ("codex/hooks_write", f"{TURN} session-end"),
            ("codex/hooks_shell", f"{TURN} session-end"),
            ("codex/hooks_other", "pre-compact session-start"),
            ("hermes/hooks-tool-run", TURN),
            ("hermes/hooks-auth-401", "session-start user-prompt-submit"),
        ],
    )
    def test_a_recording_gives_its_events(recording, kinds):
        dialect = find_tool(recording.partition("/")[0]).dialect
        payloads = map(json.loads, Path(FOLDER, f"{recording}.jsonl").read_text().splitlines())

        events = [parsed for payload in payloads if (parsed := dialect.parse(payload, {}))]

        assert [each.type for each in events] == kinds.split()
        assert {each.cwd for each in events} == {Path("/home/user/project")}
