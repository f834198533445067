"""Interprets the bytes that a hook relays."""

import codecs
import contextlib
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from waggle.config import Config
from waggle.dispatch.hooks.capture import Capture
from waggle.dispatch.hooks.context import Context
from waggle.dispatch.hooks.sessions import Occurrence, Sessions
from waggle.egress.gate import Audience
from waggle.egress.policy import Policies
from waggle.errors import BadInput
from waggle.executor import UNKNOWN, Env, Failure
from waggle.git import GitFailed
from waggle.memory.workspaces import Workspaces
from waggle.routing.registry import Registry
from waggle.runs.records import Records
from waggle.settings import Home
from waggle.store import Store
from waggle.tools import load_tools
from waggle.tools.hook_events import Dialect, Payload
from waggle.tools.reading import parse_record
from waggle.tools.rerouting import is_rerouted
from waggle.wire import now

STILL_LISTENING = timedelta(seconds=0.4)
"""After this long the hook has given up, so context would be marked as told without being heard."""


def read_payload(data: bytes) -> Payload | None:
    while data.startswith(codecs.BOM_UTF8):  # Cursor on Windows sends two.
        data = data[3:]
    return parse_record(data)


@dataclass(frozen=True)
class Hooks:
    home: Home
    store: Store
    workspaces: Workspaces
    policies: Policies
    sessions: Sessions
    capture: Capture
    context: Context
    registry: Registry
    records: Records
    config: Callable[[], Config]
    _turn: threading.Lock = field(default_factory=threading.Lock)

    def handle(self, hooked_id: str, at: datetime, env: Env, payload: Payload, parent_pid: int | None) -> bytes:
        """Store one event, and return what its hook should print. A spooled event has no `parent_pid`."""
        spooled = parent_pid is None
        dialects = {tool.id: tool.dialect for tool in load_tools().values() if tool.dialect}
        if hooked_id not in dialects:
            return b""
        self.home.hook_seen(hooked_id).touch()
        tool_id = next((tool_id for tool_id, dialect in dialects.items() if dialect.claims(payload)), hooked_id)
        dialect = dialects[tool_id]
        if (seen := self._place(tool_id, dialect, at, env, payload, parent_pid)) is None:
            return b""
        self.context.memory.search.expect_prompt(seen.workspace_id)
        event, captures = seen.event, seen.audience.policy.capture
        with self._turn:
            session = self.sessions.load(seen)
            with self.store.transaction():
                is_new, session.ended = self.sessions.is_new(seen), event.type == "session-end"
                if is_new and (event.opens_context or event.type == "pre-compact"):
                    session.told, session.owed_standing_notes = [], True
                if is_new and captures:
                    self.capture.record(seen, session, emits=env.get("WAGGLE_SIGNAL_EMIT") != "0")
                self.sessions.save(seen, session)
            if is_new and event.limit and tool_id in self.registry and not spooled:
                threading.Thread(target=self._note_limit, args=(tool_id, env, event.limit), daemon=True).start()
            if spooled or not event.takes_context or now() - at > STILL_LISTENING:
                return b""
            context = self.context.tell(seen, session, dialect.max_context_chars)
            self.sessions.save(seen, session)
        return dialect.reply(event, context) if context else b""

    def _place(
        self, tool_id: str, dialect: Dialect, at: datetime, env: Env, payload: Payload, parent_pid: int | None
    ) -> Occurrence | None:
        event = dialect.parse(payload, env)
        # A supervised run has been briefed, and its supervisor records it.
        if event is None or event.cwd is None or self.records.exists(env.get("WAGGLE_RUN_ID", "")):
            return None
        try:
            workspace = self.workspaces.around(event.cwd, env.get("WAGGLE_WORKSPACE_ID") or None)
        except BadInput, GitFailed:
            return None
        destination = UNKNOWN  # A spooled event comes without the variables that would say.
        if parent_pid is not None and not is_rerouted(load_tools()[tool_id], parent_pid):
            with contextlib.suppress(BadInput):  # Nothing leaves while the config is broken, but capture goes on.
                destination = dialect.address(payload, env).named(tool_id, self.config().destinations)
        return Occurrence(tool_id, event, at, Audience(workspace.id, destination, self.policies.of(workspace)))

    def _note_limit(self, tool_id: str, env: Env, limit: Failure) -> None:
        (candidate,) = self.registry.candidates(env, {}, only=tool_id)
        self.registry.observe(tool_id, candidate.readiness, env, limit)
