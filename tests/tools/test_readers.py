"""Readers never raise, and never take junk for success."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from waggle.executor import Failure, Message
from waggle.tools.headless import Concluded
from waggle.wire import Model

seeded = settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])

GOOD = {
    "claude-code": [
        {"type": "system", "subtype": "init", "session_id": "s", "model": "m", "apiKeySource": "none"},
        {"type": "assistant", "message": {"model": "m", "content": [{"type": "text", "text": "Done."}]}},
        {"type": "result", "is_error": False, "terminal_reason": "completed", "result": "Done."},
    ],
    "codex": [
        {"type": "thread.started", "thread_id": "t"},
        {"type": "item.completed", "item": {"type": "agent_message", "text": "Done."}},
        {"type": "turn.completed", "usage": {"input_tokens": 1, "output_tokens": 2}},
    ],
}
OTHERS = [
    {"type": "system", "subtype": "api_retry", "attempt": 1, "error_status": 500, "error": "server_error"},
    {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 1}},
    {"type": "assistant", "message": {"content": [{"type": "tool_use", "name": "Read", "input": {"path": "a"}}]}},
    {"type": "user", "message": {"content": [{"type": "tool_result", "content": [{"text": "a"}], "is_error": True}]}},
    {"type": "result", "is_error": True, "terminal_reason": "api_error", "api_error_status": 429, "errors": ["a"]},
    {"type": "result", "usage": {"input_tokens": 1}, "model_usage_since_last_result": {"m": {"inputTokens": 1}}},
    {
        "type": "control_request",
        "request_id": "r",
        "request": {"subtype": "can_use_tool", "tool_name": "Write", "input": {"file_path": "a", "content": "b"}},
    },
    {"type": "item.started", "item": {"type": "file_change", "changes": [{"path": "a"}]}},
    {"type": "item.completed", "item": {"status": "failed", "aggregated_output": "a", "error": {"message": "a"}}},
    {"type": "error", "message": "a"},
    {"type": "turn.failed", "error": {"message": "a"}},
]
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.just("\ud83d")
anything = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=4)


def lines(*records):
    return [json.dumps(record).encode() for record in records]


def damaged(value):
    """`value`, with any of its parts replaced by anything."""
    if isinstance(value, dict):
        kept = st.fixed_dictionaries({key: damaged(item) for key, item in value.items()})
    else:
        kept = st.tuples(*map(damaged, value)) if isinstance(value, list) else st.just(value)
    return st.integers(0, 5).flatmap(lambda roll: anything if roll == 5 else kept)


@seeded
@given(junk=st.lists(st.binary() | anything.map(lambda value: json.dumps(value).encode())))
def test_junk_is_never_a_success(user, junk):
    assert user.replay(junk).outcome.failure.kind == "bad_output"


@seeded
@given(
    records=st.lists(st.one_of(*map(damaged, [*GOOD["claude-code"], *GOOD["codex"], *OTHERS])), min_size=4),
    exit_code=st.sampled_from([0, 1, -9]),
)
def test_damaged_events_give_an_outcome_that_can_be_stored(user, records, exit_code):
    run = user.replay(lines(*records), exit_code, writable=user.repo)

    assert (run.outcome.result is None) == isinstance(run.outcome.failure, Failure)
    assert exit_code == 0 or run.outcome.failure
    for item in [*run.events, run.outcome.failure, run.outcome.usage]:
        if isinstance(stored := getattr(item, "question", item), Model):
            stored.model_dump_json().encode()


@pytest.mark.parametrize(
    "noise",
    [b"[" * 1_000_000, b'{"a":' * 100_000 + b"1" + b"}" * 100_000, b"9" * 100_000, b"\xff" * 8_000_000, b"", b"null"],
    ids=["open lists", "nested objects", "long number", "8 MB", "empty", "null"],
)
def test_noise_between_events_is_passed_over(user, noise):
    first, *rest = lines(*GOOD[user.tool_id])

    assert user.replay([noise, first, noise, *rest, noise]).outcome.result == "Done."


@pytest.mark.parametrize(("sent", "read"), [("é" * 4_000_000,) * 2, ("half \ud83d", "half ?")], ids=["long", "cut"])
def test_an_awkward_answer_is_kept(user, sent, read):
    run = user.replay([line.replace(b'"Done."', json.dumps(sent).encode()) for line in lines(*GOOD[user.tool_id])])

    assert (run.outcome.result, run.events[-2]) == (read, Message(text=read))


@pytest.mark.parametrize(
    ("events", "exit_code", "version", "kind"),
    [
        (2, 0, None, "bad_output"),
        (3, 1, None, "crashed"),
        (0, 2, None, "crashed"),
        (3, 0, "99.0.0", None),
        (2, 0, "99.0.0", "unsupported_version"),
        (0, 2, "99.0.0", "unsupported_version"),
        (2, -9, "99.0.0", "crashed"),
    ],
)
def test_success_takes_both_the_final_event_and_exit_zero(user, events, exit_code, version, kind):
    failure = user.replay(lines(*GOOD[user.tool_id][:events]), exit_code, version=version).outcome.failure

    assert (failure and failure.kind) == kind


def test_only_the_final_event_concludes(user):
    *earlier, last = user.replay(lines(*GOOD[user.tool_id])).events

    assert (Concluded() in earlier, last) == (False, Concluded())


def test_another_session_than_the_one_to_resume_ends_the_run(user):
    run = user.replay(lines(*GOOD[user.tool_id]), session_id="earlier")

    assert (run.outcome.result, run.events[0]) == (None, run.outcome.failure)


@pytest.mark.parametrize("tool_id", ["claude-code"])
@pytest.mark.parametrize(
    ("writes", "tool", "arguments"),
    [
        (False, "Write", {"file_path": "a"}),
        (True, "Bash", {"command": "ls", "dangerouslyDisableSandbox": True}),
        (True, "NotebookEdit", {"notebook_path": "/a.ipynb"}),
        (True, "Grep", {"path": ".state"}),
        *((True, "Write", {"file_path": path}) for path in ("../a", "~/a", "out/a", "out/../a", "a/.GIT/config", "\0")),
    ],
)
def test_what_must_never_be_granted_is_refused_unasked(user, writes, tool, arguments):
    user.hidden = user.repo / ".state"
    (user.repo / "out").symlink_to(user.bin)
    request = {"subtype": "can_use_tool", "tool_name": tool, "input": arguments}
    record = {"type": "control_request", "request_id": "r", "request": request}

    _, reply = user.replay(lines(record), writable=user.repo if writes else None).events

    assert json.loads(reply.data)["response"]["response"]["behavior"] == "deny"


@pytest.mark.parametrize("tool_id", ["claude-code"])
def test_an_unknown_control_request_is_answered_with_an_error(user):
    record = {"type": "control_request", "request_id": "r", "request": {"subtype": "elicitation"}}

    [reply] = user.replay(lines(record), writable=user.repo).events

    assert json.loads(reply.data)["response"].items() >= {"subtype": "error", "request_id": "r"}.items()


def test_a_crash_quotes_the_tools_complaint(user):
    failure = user.replay([], 2, "warning: slow\nerror: unexpected argument\n\nFor more, try --help.\n").outcome.failure

    assert "exit code 2 (error: unexpected argument);" in failure.message


@pytest.mark.parametrize("tool_id", ["codex"])
def test_a_servers_words_do_not_choose_the_kind_of_failure(user):
    reason = "unexpected status 400 Bad Request: unexpected status 401. Quota exceeded"
    records = [{"type": "error", "message": reason}, {"type": "turn.failed", "error": {"message": reason}}]

    assert user.replay(lines(*records), 1).outcome.failure.kind == "provider"
