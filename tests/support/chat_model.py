"""The scripted model, with what personas need: a script for each conversation, and Ollama's own routes."""

import json
import threading
from dataclasses import dataclass

from support.model_server import ModelServer, Say, _Chat, _Handler


@dataclass(frozen=True)
class Together:
    """Several calls in one reply."""

    calls: tuple


@dataclass(frozen=True)
class Ending:
    """A reply with this `finish_reason`."""

    reason: str | None
    text: str = "The beginning of"


@dataclass(frozen=True)
class Meet:
    """Answers only when the barrier's other parties are waiting too."""

    barrier: threading.Barrier


@dataclass(frozen=True)
class Dribble:
    """Streams a word at a time."""

    words: int
    pause_s: float


def offered(request):
    return {tool.get("function", tool)["name"] for tool in request.body.get("tools", [])}


class _ChatHandler(_Handler):
    def do_GET(self):
        if self.path in self.server.documents:
            self.server.other_requests.append(self._request())
            self._send_json(200, self.server.documents[self.path])
        else:
            super().do_GET()

    def _stream(self, events, cut=False):
        match self.server.current.step:
            case Together(calls):
                made = [_Chat.completion(call, "")["choices"][0]["message"]["tool_calls"][0] for call in calls]
                events[0]["choices"][0]["delta"] = {"tool_calls": [c | {"index": i} for i, c in enumerate(made)]}
                events[1]["choices"][0]["finish_reason"] = "tool_calls"
            case Ending(reason, text):
                events[0]["choices"][0]["delta"]["content"] = text
                events[1]["choices"][0]["finish_reason"] = reason
            case Meet(barrier):
                barrier.wait(60)
            case Dribble(words, pause_s):
                self._send_slowly([events[0]] * words + [events[1]], pause_s)
                return
        super()._stream(events, cut)

    def _send_slowly(self, events, pause_s):
        self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n")
        self.close_connection = True
        for event in events:
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())
            self.server.closing.wait(pause_s)


class ChatModel(ModelServer):
    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _ChatHandler
        self.documents = {}
        """JSON to serve, by path."""
        self.current = threading.local()
        self._scripts = {}

    def play_for(self, task, *steps):
        """The script of the conversations whose task this is."""
        self._scripts[task] = list(steps)

    def requests_for(self, task):
        return [request for request in self.requests if _task(request) == task]

    def next_step(self, request):
        with self._arrival:
            if script := self._scripts.get(_task(request)):
                self.requests.append(request)
                self._arrival.notify_all()
                step = script.pop(0) if len(script) > 1 else script[0]
            else:
                step = super().next_step(request)
        self.current.step = step
        return Say() if isinstance(step, Together | Ending | Meet | Dribble) else step

    def table(self, name="default", model="small", **more):
        """Its part of config.toml."""
        settings = {"base_url": f"{self.url}/v1", "model": model, **more}
        return "\n".join([f"[models.{name}]", *(f"{key} = {json.dumps(each)}" for key, each in settings.items()), ""])


def _task(request):
    first = next(turn for turn in request.body["messages"] if turn["role"] == "user")
    return str(first["content"]).rpartition("# Task\n\n")[2]
