"""An MCP server on stdio that hands each request to the sidecar, with what it knows of the client that started it.

One runs for every open session of every tool, so it imports little. It keeps no connection and no credential, and
so has nothing to lose when the sidecar restarts.
"""

import contextlib
import json
import os
import sys
import threading
from collections.abc import Sequence

from waggle import jsonrpc
from waggle.client import Client, Json, environment
from waggle.errors import TooLarge, Unavailable, WaggleError
from waggle.settings import STARTING_VARIABLES, Home

MAX_REQUEST_BYTES = 4 * 2**20
ROOTS_S = 5
IN_A_RUN = "Waggle's tools are off inside a supervised run; use the notes in the brief."
_CLIENT_VARIABLES = ("WAGGLE_AUTOSTART", "WAGGLE_SIDECAR_URL", "WAGGLE_TOKEN")


def relay(tool: str | None, projects: Sequence[str]) -> None:
    """Returns at the end of the input. Requests under way are still answered."""
    # Asked to hand on a variable that is not set, a client may hand on its placeholder.
    env = {name: value for name, value in environment().items() if value != f"${{{name}}}"}
    origin: Json = {"tool": tool, "projects": list(map(os.path.abspath, projects)), "env": env, "pid": os.getppid()}
    with contextlib.suppress(FileNotFoundError):
        origin["folder"] = os.getcwd()
    session = _Session(Home(), origin)
    # A sidecar that is started from here outlives the client, and must not inherit its keys.
    for name in os.environ.keys() - {*STARTING_VARIABLES, *_CLIENT_VARIABLES}:
        del os.environ[name]
    for line in sys.stdin.buffer:
        if line.strip():
            session.receive(line)


class _Session:
    def __init__(self, home: Home, origin: Json) -> None:
        self._home, self._origin = home, origin
        self._offers_roots = False
        self._roots_asked = 0
        self._roots_known = threading.Event()
        self._roots_known.set()
        self._writing = threading.Lock()

    def receive(self, line: bytes) -> None:
        try:
            message = jsonrpc.parse(line)
        except jsonrpc.Fault as fault:
            self._send(fault.reply)
            return
        match message:
            case {"method": "ping", "id": request_id}:
                self._send(jsonrpc.result(request_id, {}))
            case {"method": method, "id": _}:
                if method == "initialize":
                    self._meet(message.get("params") or {})
                threading.Thread(target=self._answer, args=(message, len(line))).start()
            case {"method": "notifications/initialized" | "notifications/roots/list_changed"} if self._offers_roots:
                self._roots_known.clear()
                self._roots_asked += 1
                self._origin["roots"] = []
                self._send({"jsonrpc": "2.0", "id": self._roots_asked, "method": "roots/list"})
            case {"id": self._roots_asked}:
                self._origin["roots"] = _uris(message.get("result"))
                self._roots_known.set()

    def _meet(self, params: Json) -> None:
        match params:
            case {"clientInfo": {"name": str(name)}}:
                self._origin["name"] = name
        match params:
            case {"capabilities": {"roots": dict()}}:
                self._offers_roots = True

    def _answer(self, request: Json, size_bytes: int) -> None:
        try:
            if size_bytes > MAX_REQUEST_BYTES:
                raise TooLarge(f"The request is over {MAX_REQUEST_BYTES >> 20} MB; send less.")
            self._send(self._forward(request))
        except WaggleError as error:
            self._send(jsonrpc.refusal(request, str(error)))
        except OSError as error:
            problem = f"Waggle cannot use {self._home.path} ({error.strerror}); `waggle doctor` looks for the cause."
            self._send(jsonrpc.refusal(request, problem))

    def _forward(self, request: Json) -> Json:
        client = Client(home=self._home)
        # A run cannot see the home, and would start a second sidecar in whatever hides it.
        if self._origin["env"].get("WAGGLE_RUN_ID") and not client.finds_sidecar():
            raise Unavailable(IN_A_RUN)
        if not self._roots_known.wait(ROOTS_S):
            self._roots_known.set()  # A client that never answers is waited for once.
        return client.post("/mcp", request | {"origin": dict(self._origin)})

    def _send(self, message: Json) -> None:
        data = memoryview(json.dumps(message).encode() + b"\n")
        with self._writing, contextlib.suppress(BrokenPipeError):
            while data:
                data = data[os.write(sys.stdout.fileno(), data) :]


def _uris(result: object) -> list[str]:
    match result:
        case {"roots": list(roots)}:
            return [root["uri"] for root in roots if isinstance(root, dict) and isinstance(root.get("uri"), str)]
    return []
