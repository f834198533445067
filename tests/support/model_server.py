"""A scripted model on loopback that speaks Anthropic's Messages API and OpenAI's Responses and Chat Completions.

    with ModelServer() as server:
        server.play(Read("README.md"), Say("It is a to-do list."))
        ...
        assert "to-do" in server.requests[-1].tool_output

Each model request takes the next step, and the last step repeats, so that a lone `Refuse` also answers every retry.
"""

import json
import shlex
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWER = "The scripted answer."
MODEL = "scripted-model"
FRESH_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 100, 40, 20
"""What each reply says that it used."""


@dataclass(frozen=True)
class Say:
    text: str = ANSWER


@dataclass(frozen=True)
class Call:
    """Calls a tool by the name that the CLI gives it."""

    name: str
    arguments: dict


@dataclass(frozen=True)
class Script:
    """Runs JavaScript in Codex's `exec` tool, through which its model reaches all the others."""

    source: str


@dataclass(frozen=True)
class Read:
    path: object


@dataclass(frozen=True)
class Shell:
    command: str


@dataclass(frozen=True)
class Write:
    path: object
    text: str = "written by the model"


@dataclass(frozen=True)
class Refuse:
    """An HTTP error: 401, 429, 500..."""

    status: int
    message: str = "Refused by the script."
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class NoCredit:
    """The account behind an API key has run out of money."""


@dataclass(frozen=True)
class UsageLimit:
    """A subscription's allowance is used up. Claude Code believes it only with a subscription's token."""

    resets_at: int
    """Seconds since the epoch."""


@dataclass(frozen=True)
class Hang:
    """Sends nothing until the server closes."""


@dataclass(frozen=True)
class Cut:
    """Drops the connection in the middle of an answer."""


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    """Names are in lower case."""
    body: dict
    raw: str

    @property
    def text(self):
        """Every string in the body, free of JSON's escapes."""
        return "\n".join(_strings(self.body))

    @property
    def credential(self):
        return self.headers.get("x-api-key") or self.headers.get("authorization", "").removeprefix("Bearer ")

    @property
    def tool_output(self):
        """What the tools have told the model so far."""
        turns = self.body.get("messages", [])
        blocks = [block for turn in turns for block in turn.get("content") or () if type(block) is dict]
        outputs = [block["content"] for block in blocks if block["type"] == "tool_result"]
        outputs += [turn["content"] for turn in turns if turn["role"] == "tool"]
        outputs += [item["output"] for item in self.body.get("input", []) if "output" in item]
        return "\n".join(_strings(outputs))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _strings(child)


def _new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:16]}"


class _Anthropic:
    @staticmethod
    def translate(step):
        match step:
            case Read(path):
                return Call("Read", {"file_path": str(path)})
            case Shell(command):
                return Call("Bash", {"command": command})
            case Write(path, text):
                return Call("Write", {"file_path": str(path), "content": text})
            case NoCredit():
                return Refuse(400, "Your credit balance is too low to access the Anthropic API.")
            case UsageLimit(resets_at):
                limit = {"status": "rejected", "reset": resets_at, "representative-claim": "five_hour"}
                return Refuse(429, headers={f"anthropic-ratelimit-unified-{key}": limit[key] for key in limit})
        return step

    @staticmethod
    def error(refusal, _step):
        kinds = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}
        return {"type": "error", "error": {"type": kinds.get(refusal.status, "api_error"), "message": refusal.message}}

    @staticmethod
    def events(step, model):
        if isinstance(step, Say):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
        else:
            block = {"type": "tool_use", "id": _new_id("toolu"), "name": step.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        usage = {"input_tokens": FRESH_TOKENS, "cache_read_input_tokens": CACHED_TOKENS, "output_tokens": 1}
        message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": model, "content": []}
        ending = {"stop_reason": "end_turn" if isinstance(step, Say) else "tool_use"}
        return [
            {"type": "message_start", "message": {**message, "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": ending, "usage": {"output_tokens": OUTPUT_TOKENS}},
            {"type": "message_stop"},
        ]


class _OpenAI:
    @classmethod
    def translate(cls, step):
        match step:
            case Read(path):
                return cls.translate(Shell(f"cat {shlex.quote(str(path))}"))
            case Shell(command):
                return cls.translate(Call("exec_command", {"cmd": command}))
            case Write(path, text):
                patch = f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch"
                return Script(f"text(await tools.apply_patch({json.dumps(patch)}))")
            case Call(name, arguments):
                return Script(f"text(await tools.{name}({json.dumps(arguments)}))")
            case NoCredit():
                return Refuse(429)
            case UsageLimit(resets_at):
                limit = {"used-percent": 100, "window-minutes": 300, "reset-at": resets_at}
                return Refuse(429, headers={f"x-codex-primary-{key}": limit[key] for key in limit})
        return step

    @staticmethod
    def error(refusal, step):
        match step:
            case NoCredit():
                details = {"type": "insufficient_quota", "code": "insufficient_quota"}
            case UsageLimit(resets_at):
                details = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets_at}
            case _:
                details = {}
        return {"error": {"message": refusal.message, **details}}

    @staticmethod
    def events(step, _model):
        if isinstance(step, Say):
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step.text}]}
        else:
            item = {"type": "custom_tool_call", "call_id": _new_id("call"), "name": "exec", "input": step.source}
        usage = {
            "input_tokens": FRESH_TOKENS + CACHED_TOKENS,
            "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
            "output_tokens": OUTPUT_TOKENS,
            "total_tokens": FRESH_TOKENS + CACHED_TOKENS + OUTPUT_TOKENS,
        }
        response = {"id": _new_id("resp")}
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "output_index": 0, "item": {"id": _new_id("item"), **item}},
            {"type": "response.completed", "response": {**response, "usage": usage}},
        ]


class _Chat:
    """Its clients name their tools differently, so a script uses `Call`."""

    error = staticmethod(_OpenAI.error)

    @staticmethod
    def translate(step):
        return Refuse(429) if isinstance(step, NoCredit | UsageLimit) else step

    @staticmethod
    def completion(step, model):
        if isinstance(step, Say):
            message, ending = {"content": step.text}, "stop"
        else:
            function = {"name": step.name, "arguments": json.dumps(step.arguments)}
            call = {"index": 0, "id": _new_id("call"), "type": "function", "function": function}
            message, ending = {"content": None, "tool_calls": [call]}, "tool_calls"
        usage = {
            "prompt_tokens": FRESH_TOKENS + CACHED_TOKENS,
            "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": FRESH_TOKENS + CACHED_TOKENS + OUTPUT_TOKENS,
        }
        choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": ending}
        head = {"id": _new_id("chatcmpl"), "object": "chat.completion", "created": 1, "model": model}
        return {**head, "choices": [choice], "usage": usage}

    @classmethod
    def events(cls, step, model):
        whole = cls.completion(step, model) | {"object": "chat.completion.chunk"}
        [choice] = whole["choices"]
        return [
            whole | {"choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}], "usage": None},
            whole | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]},
            "[DONE]",
        ]


_APIS = {"messages": _Anthropic, "responses": _OpenAI, "completions": _Chat}


def _frame(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.other_requests.append(self._request())
        if self.command == "GET" and self.path == "/v1/models":
            self._send_json(200, {"object": "list", "data": [{"id": MODEL, "object": "model"}]})
        else:
            # Codex tries a WebSocket first, and falls back at once only on this status.
            self._send(426 if "upgrade" in self.headers else 404, b"")

    do_HEAD = do_GET

    def do_POST(self):
        request = self._request()
        api = _APIS.get(request.path.partition("?")[0].rpartition("/")[2])
        if api is None:
            self.server.other_requests.append(request)
            self._send(404, b"")
            return
        step = self.server.next_step(request)
        match api.translate(step):
            case Hang():
                self.server.closing.wait()
            case Refuse() as refusal:
                self._send_json(refusal.status, api.error(refusal, step), refusal.headers)
            case Cut():
                self._stream(api.events(Say(), request.body.get("model")), cut=True)
            case reply if api is _Chat and not request.body.get("stream"):
                self._send_json(200, api.completion(reply, request.body.get("model")))
            case reply:
                self._stream(api.events(reply, request.body.get("model")))

    def _request(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0))).decode(errors="replace")
        headers = {name.lower(): value for name, value in self.headers.items()}
        return Request(self.path, headers, json.loads(raw) if raw.startswith("{") else {}, raw)

    def _stream(self, events, cut=False):
        body = "".join(map(_frame, events)).encode()
        headers = {"content-type": "text/event-stream", "content-length": len(body)}
        self._send(200, body[: len(body) // 2] if cut else body, headers)

    def _send_json(self, status, value, headers=None):
        self._send(status, json.dumps(value).encode(), {"content-type": "application/json", **(headers or {})})

    def _send(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"content-length": len(body), "connection": "close", **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        """Requests are recorded instead."""


class ModelServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.endpoint = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.endpoint}"
        self.requests = []
        """The model requests, in order."""
        self.other_requests = []
        self.closing = threading.Event()
        self._steps = [Say()]
        self._arrival = threading.Condition()

    def play(self, *steps):
        """Replace the script. Until then the model says `ANSWER`."""
        with self._arrival:
            self._steps = list(steps)

    def wait_for_requests(self, count=1, timeout_s=60):
        with self._arrival:
            assert self._arrival.wait_for(lambda: len(self.requests) >= count, timeout_s), "the model was not called"

    def next_step(self, request):
        with self._arrival:
            self.requests.append(request)
            self._arrival.notify_all()
            return self._steps.pop(0) if len(self._steps) > 1 else self._steps[0]

    @property
    def received(self):
        """All the text that has reached the server, by any path."""
        return "\n".join(request.text or request.raw for request in self.requests + self.other_requests)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
