"""The client's side of one prompt in a new session: JSON-RPC, one message a line."""

import json
from collections.abc import Iterator
from pathlib import Path

from waggle import __version__, jsonrpc
from waggle.executor import Failure, Job, Message, Outcome, Question, Started, ToolCall, ToolResult, Usage
from waggle.tools.acp import permissions
from waggle.tools.acp.agent import Agent
from waggle.tools.config_files import Table, subtable, tables, text_at
from waggle.tools.headless import Ask, Concluded, Pulse, Reading, Send
from waggle.tools.reading import Failures, parse_record, tokens

PROTOCOL_VERSION = 1
AUTH_REQUIRED = -32000
MAX_IDLE_REPLIES = 5
_INITIALIZE, _NEW_SESSION, _PROMPT = "initialize", "session/new", "session/prompt"


def opening() -> bytes:
    """The first thing to write to the agent. It is offered neither our files nor a terminal."""
    client = {"name": "waggle", "version": __version__}
    return _request(_INITIALIZE, protocolVersion=PROTOCOL_VERSION, clientCapabilities={}, clientInfo=client)


def _request(method: str, **params: object) -> bytes:
    """Each method is called once, so its name serves as the id."""
    return _line({"jsonrpc": "2.0", "id": method, "method": method, "params": params})


def _line(message: Table) -> bytes:
    return json.dumps(message).encode() + b"\n"


class Conversation:
    """A `Reader`."""

    def __init__(self, agent: Agent, job: Job, scratch: Path) -> None:
        self._agent, self._job, self._scratch = agent, job, scratch
        self._failures = Failures(agent.program, job.readiness.version)
        self._awaited: str | None = _INITIALIZE
        self._session_id: str | None = None
        self._model: str | None = None
        self._message_id: str | None = None
        self._chunks: list[str] = []
        self._answer = ""
        self._idle_replies = 0
        self._calls: dict[str, Table] = {}
        self._announced: set[str] = set()
        self._ending: Table = {}

    def feed(self, line: bytes) -> list[Reading]:
        return list(self._translate(parse_record(line) or {})) if self._awaited else []

    def finish(self, exit_code: int, stderr: str) -> Outcome:
        failure, counts = self._failure(exit_code, stderr), subtable(self._ending, "result", "usage")
        sent = tokens(counts, "inputTokens", "cachedReadTokens", "cachedWriteTokens")
        reported = Usage(input_tokens=sent, output_tokens=tokens(counts, "outputTokens", "thoughtTokens"))
        return Outcome(
            result=None if failure else self._answer,
            failure=failure,
            usage=self._agent.usage(self._scratch) or reported,
            model=self._model,
            session_id=self._session_id,
        )

    def _translate(self, message: Table) -> Iterator[Reading]:
        match message:
            case {"method": "session/update", "params": {"update": dict(update)}}:
                yield from self._update(update)
            case {"method": "session/request_permission", "id": request_id, "params": dict(params)}:
                yield from self._permission(request_id, params)
            case {"method": _, "id": request_id}:
                yield Send(_line(jsonrpc.error(request_id, jsonrpc.METHOD_NOT_FOUND, "Waggle does not offer this.")))
            case {"id": request_id} if request_id == self._awaited:
                yield from self._response(message)

    def _response(self, message: Table) -> Iterator[Reading]:
        result = subtable(message, "result")
        if self._awaited == _INITIALIZE and result.get("protocolVersion") == PROTOCOL_VERSION:
            yield self._call(_NEW_SESSION, cwd=str(self._job.cwd), mcpServers=[])
        elif self._awaited == _NEW_SESSION and (session_id := text_at(result, "sessionId")):
            models = (option for option in tables(result.get("configOptions")) if option.get("category") == "model")
            self._session_id, self._model = session_id, text_at(next(models, {}), "currentValue")
            yield Started(session_id=session_id, model=self._model)
            yield self._call(_PROMPT, sessionId=session_id, prompt=[{"type": "text", "text": self._job.message}])
        else:
            self._ending, self._awaited = message, None
            yield from self._flush()
            yield Concluded()

    def _call(self, method: str, **params: object) -> Send:
        self._awaited = method
        return Send(_request(method, **params))

    def _update(self, update: Table) -> Iterator[Reading]:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                if (message_id := text_at(update, "messageId")) != self._message_id:
                    yield from self._flush()
                    self._message_id, self._idle_replies = message_id, self._idle_replies + 1
                self._chunks.append(text)
                # opencode 1.19.5 asks again for ever when a stream ends without saying why, and pays each time.
                looping = self._idle_replies > MAX_IDLE_REPLIES
                yield self._failures.provider("its replies keep breaking off") if looping else Pulse()
            case {"sessionUpdate": "agent_thought_chunk" | "plan"}:
                yield Pulse()
            case {"sessionUpdate": "tool_call" | "tool_call_update", "toolCallId": str(call_id)}:
                yield from self._tool(call_id, update)

    def _tool(self, call_id: str, update: Table) -> Iterator[Reading]:
        """A call is announced before its arguments are known, and then described piece by piece."""
        if call_id not in self._calls:
            yield from self._flush()
            self._answer, self._idle_replies = "", 0
        call = self._calls[call_id] = self._calls.get(call_id, {}) | update
        status = call.get("status", "pending")
        if status != "pending" and call_id not in self._announced:
            self._announced.add(call_id)
            yield ToolCall(name=_name(call), text=" ".join(permissions.paths(call)) or permissions.describe(call))
        if update.get("status") in ("completed", "failed"):
            texts = (text_at(subtable(item, "content"), "text") for item in tables(call.get("content")))
            yield ToolResult(ok=status == "completed", text="\n".join(filter(None, texts)))
            del self._calls[call_id]
            self._announced.discard(call_id)

    def _permission(self, request_id: object, params: Table) -> Iterator[Reading]:
        asked = subtable(params, "toolCall")
        call = self._calls.get(str(asked.get("toolCallId")), {}) | {key: value for key, value in asked.items() if value}
        allow, deny = (
            _line(jsonrpc.result(request_id, permissions.outcome(params.get("options"), allowed=allowed)))
            for allowed in (True, False)
        )
        if (verdict := permissions.verdict(call, self._job, self._agent.protected)) is None:
            yield Ask(Question(id=str(request_id), name=_name(call), text=permissions.describe(call)), allow, deny)
        else:
            yield Send(allow if verdict else deny)

    def _flush(self) -> Iterator[Message]:
        text, self._chunks = "".join(self._chunks).strip(), []
        if text:
            self._answer = text
            yield Message(text=text)

    def _failure(self, exit_code: int, stderr: str) -> Failure | None:
        match self._ending:
            case {"error": dict(error)} if error.get("code") == AUTH_REQUIRED:
                return self._failures.auth()
            case {"error": dict(error)}:
                return self._agent.explain(self._failures, error, self._scratch)
            case {"id": "session/prompt", "result": {"stopReason": "end_turn"}} if exit_code == 0:
                return None if self._answer else self._failures.no_answer()
            case {"result": {"stopReason": str(reason)}} if reason != "end_turn":
                return self._failures.no_answer(reason.replace("_", " "))
        return self._failures.unfinished(exit_code, stderr, started=self._session_id is not None)


def _name(call: Table) -> str:
    return text_at(call, "kind") or "tool"
