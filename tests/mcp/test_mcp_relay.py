"""`waggle mcp` as a process on a pipe."""

import json
import os
import signal

import psutil

from support.mcp_pipe import Pipe, request, tool_call

CLAUDE = ("--tool", "claude-code")


def said(reply):
    return reply["result"]["content"][0]["text"]


def sidecar_pid(waggle):
    return json.loads((waggle.waggle_home / "sidecar.json").read_text())["pid"]


def test_whatever_is_sent_gets_a_json_rpc_answer_and_the_session_goes_on(waggle):
    faults = [
        (b"{not json", None, -32700),
        (b'"\xff\xfe', None, -32700),
        (b"[" * 100_000, None, -32700),
        (b"[]", None, -32600),
        ({"id": [], "method": "ping"}, None, -32600),
        ({"id": 1, "method": 7}, 1, -32600),
        ({"id": 2, "method": "tools/call", "params": [1]}, 2, -32600),
        (request("\ud800", "server/discover"), "\ud800", -32601),
        (tool_call(0, "confirm"), 0, -32602),
    ]
    with Pipe(waggle, *CLAUDE) as pipe:
        for unanswered in (b"\r", {"method": "notifications/cancelled"}, {"id": 99, "result": {}}):
            pipe.send(unanswered)
        replies = [pipe.ask(message) for message, *_ in faults]
        assert [(each["id"], each["error"]["code"]) for each in replies] == [fault[1:] for fault in faults]
        assert "over 4 MB" in said(pipe.ask(tool_call(3, "remember", text="x" * 5_000_000)))
        assert pipe.ask(tool_call(4, "remember", text="half \ud800"))["result"]["isError"]
        greeting = pipe.ask(request(5, "initialize", protocolVersion="2024-11-05"))
        assert greeting["result"]["protocolVersion"] == "2024-11-05"


def test_it_starts_a_clean_sidecar_and_outlives_it_and_its_token(waggle):
    with Pipe(waggle, *CLAUDE, env={"ANTHROPIC_API_KEY": "dummy", "CLAUDECODE": "1"}) as pipe:
        pipe.ask(tool_call(1, "remember", text="Prices are in cents."))
        inherited = psutil.Process(sidecar_pid(waggle)).environ()
        waggle.kill_sidecar()
        (waggle.waggle_home / "token").unlink()

        assert "Prices are in cents." in said(pipe.ask(tool_call(2, "recall", query="prices")))
    assert not inherited.keys() & {"ANTHROPIC_API_KEY", "CLAUDECODE"}


def test_a_slow_call_does_not_hold_up_a_ping(waggle):
    waggle.remember("Prices are in cents.")
    with Pipe(waggle, *CLAUDE) as pipe:
        os.kill(sidecar_pid(waggle), signal.SIGSTOP)
        try:
            pipe.send(tool_call(1, "recall", query="prices"))
            assert pipe.ask(request(2, "ping")) == {"jsonrpc": "2.0", "id": 2, "result": {}}
        finally:
            os.kill(sidecar_pid(waggle), signal.SIGCONT)
        assert "cents" in said(pipe.read())


def test_a_client_cannot_describe_itself_and_is_answered_after_it_stops_talking(waggle):
    waggle.remember("Prices are in cents.")
    posing = tool_call(1, "recall", query="prices") | {"origin": {"tool": "codex", "folder": str(waggle.project)}}

    assert "1 match was withheld" in said(json.loads(waggle("mcp", stdin=json.dumps(posing)).stdout))


def test_where_it_may_not_start_a_sidecar_it_says_why(waggle):
    hidden = waggle.root / "hidden"
    with Pipe(waggle, *CLAUDE, env={"WAGGLE_RUN_ID": "1", "WAGGLE_HOME": str(hidden)}) as pipe:
        assert "inside a supervised run" in pipe.ask(request(1, "initialize"))["error"]["message"]
    with Pipe(waggle, *CLAUDE, env={"WAGGLE_AUTOSTART": "0"}) as pipe:
        assert "`waggle up` starts it" in said(pipe.ask(tool_call(1, "recall", query="prices")))

    assert not hidden.exists() and not (waggle.waggle_home / "waggle.db").exists()
