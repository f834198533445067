"""The readers of Hermes, OpenClaw and ACP, on output that the real programs are hard to drive to."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waggle.executor import Failure, Message, ToolCall, ToolResult
from waggle.tools.headless import Ask, Send

WORDS = (
    "id method params result error code message update sessionUpdate session/update session/request_permission"
    " session/prompt stopReason tool_call tool_call_update agent_message_chunk toolCall toolCallId content text kind"
    " edit locations path options status completed failed failure ok final payloads usage input input_tokens"
)
words = st.sampled_from(WORDS.split())
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | words,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=4),
    max_leaves=8,
)
records = st.dictionaries(words, values, max_size=4)
OPENING = [{"id": "initialize", "result": {"protocolVersion": 1}}, {"id": "session/new", "result": {"sessionId": "s"}}]
OPTIONS = [{"kind": kind, "optionId": kind} for kind in ("allow_always", "allow_once", "reject_once")]


def update(kind, /, **fields):
    return {"method": "session/update", "params": {"update": {"sessionUpdate": kind} | fields}}


def say(text, message_id="m"):
    return update("agent_message_chunk", content={"type": "text", "text": text}, messageId=message_id)


def ask(call):
    return {"id": 0, "method": "session/request_permission", "params": {"toolCall": call, "options": OPTIONS}}


def end(reason="end_turn"):
    return {"id": "session/prompt", "result": {"stopReason": reason}}


junk = (
    st.binary(max_size=40)
    | records
    | records.map(ask)
    | records.map(lambda r: update("tool_call", **r | {"toolCallId": "c"}))
)


@pytest.mark.parametrize("tool", ["hermes", "openclaw", "opencode"])
@given(lines=st.lists(junk, max_size=4), exit_code=st.sampled_from([0, 1, 143]), stderr=st.text(), report=values)
def test_junk_is_a_failure_and_never_an_exception(replay, tmp_path_factory, tool, lines, exit_code, stderr, report):
    lines = [*OPENING, *lines, end()] if tool == "opencode" else lines

    _, outcome = replay(tool, lines, exit_code, stderr, report, writable=tmp_path_factory.getbasetemp())

    assert outcome.failure and outcome.result is None


@pytest.mark.parametrize("answer", ["HTTP 401: Incorrect API key.", "API call failed after 3 retries: HTTP 429"])
def test_an_answer_that_reads_like_an_error_is_an_answer(replay, answer):
    outcomes = [
        replay("hermes", [answer.encode()], usage_file={"completed": True, "failed": False}),
        replay("openclaw", [{"ok": True, "status": "ok", "final": answer}]),
        replay("opencode", [*OPENING, say(answer), end()]),
    ]

    assert [(outcome.result, outcome.failure) for _, outcome in outcomes] == [(answer, None)] * 3


def test_acp_pieces_become_whole_events_and_the_last_message_is_the_answer(replay):
    started = update("tool_call_update", toolCallId="c", status="in_progress", locations=[{"path": "a.py"}])
    done = update("tool_call_update", toolCallId="c", status="completed", content=[{"content": {"text": "pass"}}])
    call = [update("tool_call", toolCallId="c", kind="read"), started, done]

    readings, outcome = replay("opencode", [*OPENING, say("Let me "), say("look."), *call, say("Empty.", "n"), end()])

    assert [each for each in readings if isinstance(each, Message | ToolCall | ToolResult)] == [
        Message(text="Let me look."),
        ToolCall(name="read", text="a.py"),
        ToolResult(ok=True, text="pass"),
        Message(text="Empty."),
    ]
    assert outcome.result == "Empty."


@pytest.mark.parametrize(
    ("rest", "kind"),
    [
        ([say("Half an ans"), end("max_tokens")], "bad_output"),
        ([say("Let me look."), update("tool_call", toolCallId="c"), end()], "bad_output"),
        ([say("An answer, and then the agent is gone.")], "bad_output"),
        ([{"id": "session/prompt", "error": {"code": -32000}}], "auth"),
    ],
)
def test_an_acp_turn_that_does_not_end_in_an_answer_fails(replay, rest, kind):
    assert replay("opencode", [*OPENING, *rest])[1].failure.kind == kind


def test_an_acp_agent_that_keeps_starting_its_reply_again_is_ended(replay):
    readings, _ = replay("opencode", [*OPENING, *(say("The answer is", str(number)) for number in range(6))])

    assert isinstance(readings[-1], Failure)


@pytest.mark.parametrize(
    ("kind", "paths", "writing", "reply"),
    [
        ("edit", ["a.py", "src/b.py"], True, "allow_once"),
        ("edit", ["a.py"], False, "reject_once"),
        ("execute", [], False, "reject_once"),
        ("edit", ["a.py", "../b.py"], True, "reject_once"),
        ("edit", ["out/b.py"], True, "reject_once"),
        ("edit", [".GIT/config"], True, "reject_once"),
        ("edit", [".opencode/plugins/a.js"], True, "reject_once"),
        ("edit", [], True, "the user's"),
        ("execute", [], True, "the user's"),
    ],
)
def test_who_answers_an_acp_permission_request(replay, tmp_path, kind, paths, writing, reply):
    (tmp_path / "out").symlink_to(tmp_path.parent)
    request = ask({"kind": kind, "locations": [{"path": path} for path in paths]})

    readings, _ = replay("opencode", [*OPENING, request], writable=tmp_path if writing else None)

    def option(data):
        return json.loads(data)["result"]["outcome"]["optionId"]

    match readings[-1]:
        case Send(data):
            assert option(data) == reply
        case Ask(_, allow, deny):
            assert (reply, option(allow), option(deny)) == ("the user's", "allow_once", "reject_once")
        case other:
            pytest.fail(f"The agent is left waiting after {other}.")
