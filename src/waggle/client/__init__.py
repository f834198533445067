"""The Python client. Objects are the dictionaries of the HTTP API, and refusals are `waggle.errors`."""

import json
import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from waggle.client import launcher, transport
from waggle.client.shell import guest, variables
from waggle.client.transport import segment as segment
from waggle.errors import BadInput, Unavailable
from waggle.settings import Home

Json = dict[str, Any]

TIMEOUT_S = 300
_UNDECODED = re.compile(r"[\udc80-\udcff]")


class _Connection(NamedTuple):
    address: transport.Address
    token: str
    is_agent: bool = False


class Client:
    """Works in the workspace of `folder`, by default the current one. In an agent's shell it acts as that agent."""

    def __init__(
        self,
        folder: Path | None = None,
        home: Home | None = None,
        *,
        url: str | None = None,
        autostart: bool | None = None,
        timeout_s: float = TIMEOUT_S,
    ) -> None:
        if visitor := guest.get():
            folder, home, autostart = visitor.folder, visitor.home, False
        self._parent_pid = visitor.parent_pid if visitor else os.getppid()
        self._url = url or variables().get("WAGGLE_SIDECAR_URL")
        self._timeout_s = timeout_s
        self.home = home or Home()
        self._folder = folder
        self._autostart = variables().get("WAGGLE_AUTOSTART") != "0" if autostart is None else autostart

    def remember(self, text: str, **fields: Any) -> Json:
        body = {"workspaceId": self.workspace["id"], "frames": [{"content": text, **fields}]}
        frame: Json = self.post("/api/memory/frames", body)["frames"][0]
        return frame

    def recall(self, query: str, limit: int = 10) -> Json:
        # Naming the folder spares a call, and a look at its repository.
        folder = {"path": str(self.folder), "id": _named_workspace()}
        return self.post("/api/memory/search", {"folder": folder, "query": query, "limit": limit})

    def propose(self, task: str, **fields: Any) -> Json:
        body = {"workspaceId": self.workspace["id"], "prompt": task, "cwd": str(self.folder), "env": environment()}
        return self.post("/api/route-proposals", body | fields)

    def confirm(self, proposal_id: str, **fields: Any) -> Json:
        run: Json = self.post(f"/api/route-proposals/{segment(proposal_id)}/confirm", {"env": environment(), **fields})[
            "run"
        ]
        return run

    def offer(self, proposal_id: str, **fields: Any) -> Json:
        """Have auto mode start your proposal if a rule takes it. Its `auto` has the `runId`, or else the `reason`."""
        return self.post(f"/api/route-proposals/{segment(proposal_id)}/auto", {"env": environment(), **fields})

    def wait(self, run_id: str) -> Json:
        """The run, once it has ended."""
        for name, data in self.events(f"/api/runs/{segment(run_id)}/events"):
            if name == "end":
                return data
        raise Unavailable(transport.LOST)

    @cached_property
    def folder(self) -> Path:
        try:
            folder = (self._folder or Path()).absolute()
        except FileNotFoundError:
            raise BadInput("The current folder has been deleted; change to one that exists.") from None
        if _UNDECODED.search(str(folder)):
            raise BadInput(f"The name of the folder {os.fsencode(folder)!r} is not UTF-8; rename it.")
        return folder

    @cached_property
    def workspace(self) -> Json:
        return self.post("/api/workspaces", {"path": str(self.folder), "id": _named_workspace()})

    def workspace_path(self, noun: str) -> str:
        return f"/api/workspaces/{segment(self.workspace['id'])}/{noun}"

    @property
    def token(self) -> str:
        return self._connection.token

    @property
    def is_agent(self) -> bool:
        return self._connection.is_agent

    def finds_sidecar(self) -> bool:
        """Whether there is one to call without starting it."""
        if url := self._url:
            return transport.is_listening(_loopback_address(url))
        return launcher.find(self.home) is not None

    def get(self, path: str, **query: object) -> Json:
        return self.call("GET", _with_query(path, query))

    def download(self, path: str, **query: object) -> Iterator[bytes]:
        """The body of a response, in pieces as they arrive."""
        address, token, _ = self._connection
        return transport.request(address, token, "GET", _with_query(path, query), None, self._timeout_s)

    def post(self, path: str, body: Json | None = None) -> Json:
        return self.call("POST", path, body or {})

    def call(self, method: str, path: str, body: Json | None = None) -> Json:
        return self._call(self._connection.address, self.token, method, path, body)

    def events(self, path: str) -> Iterator[tuple[str, Json]]:
        return transport.server_sent_events(self.download(path))

    def _call(self, address: transport.Address, token: str, method: str, path: str, body: Json | None) -> Json:
        answer: Json = json.loads(b"".join(transport.request(address, token, method, path, body, self._timeout_s)))
        return answer

    @cached_property
    def _connection(self) -> _Connection:
        token = variables().get("WAGGLE_TOKEN", "").strip()
        if url := self._url:
            address = _loopback_address(url)
            if token:
                return _Connection(address, token)
            # The owner's token goes only to the sidecar that it belongs to.
            sidecar = launcher.find(self.home)
            if sidecar is None or _loopback_address(sidecar["url"]) != address:
                raise Unavailable(f"No sidecar of {self.home.path} is at {url}; set WAGGLE_TOKEN, or unset the URL.")
        elif visitor := guest.get():
            sidecar = visitor.sidecar
        else:
            sidecar = launcher.ensure(self.home, may_start=self._autostart)
        if token:
            return _Connection(sidecar["socket"], token)
        token = launcher.owner_token(self.home)
        if any(variables().get(name) for name in sidecar["agentVariables"]):
            shell = {
                "path": str(self.folder),
                "pid": self._parent_pid,
                "workspaceId": _named_workspace(),
                "env": environment(),
            }
            token = self._call(sidecar["socket"], token, "POST", "/api/auth/agents", shell)["token"]
            return _Connection(sidecar["socket"], token, is_agent=True)
        return _Connection(sidecar["socket"], token)


def environment() -> dict[str, str]:
    """This process's variables, less any that JSON cannot carry."""
    return {name: value for name, value in variables().items() if not _UNDECODED.search(name + value)}


def _with_query(path: str, query: dict[str, object]) -> str:
    pairs = "&".join(f"{name}={transport.quote(str(value))}" for name, value in query.items() if value is not None)
    return f"{path}?{pairs}" if pairs else path


def _named_workspace() -> str | None:
    if "/" in (name := variables().get("WAGGLE_WORKSPACE_ID", "")):
        raise BadInput(f"WAGGLE_WORKSPACE_ID is {name!r}; give a name with no slash in it.")
    return name or None


def _loopback_address(url: str) -> tuple[str, int]:
    origin, _, port = url.strip().rstrip("/").rpartition(":")
    if origin not in ("http://127.0.0.1", "http://localhost") or not port.isdecimal() or int(port) > 65535:
        raise BadInput(f"WAGGLE_SIDECAR_URL is {url!r}; the sidecar is only ever at http://127.0.0.1:PORT.")
    return "127.0.0.1", int(port)
