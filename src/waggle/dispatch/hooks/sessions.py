"""What Waggle keeps in mind about a session in one of the user's tools."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

import msgspec

from waggle.dispatch.hooks.journal import Journal, tells_more
from waggle.egress.gate import Audience
from waggle.memory.frames import Sensitivity
from waggle.store import Store, to_micros
from waggle.tools.hook_events import HookEvent
from waggle.wire import sha256

RETENTION = timedelta(days=30)
ECHO = timedelta(seconds=2)
"""An event with no id of its own is a second report of the same event if it comes this soon."""
PRUNE_EVERY = 2000
MAX_TOLD = 1000


@dataclass(frozen=True)
class Occurrence:
    """A hook event, placed: in which tool, when, and before whom."""

    tool: str
    event: HookEvent
    at: datetime
    audience: Audience

    @property
    def workspace_id(self) -> str:
        return self.audience.workspace_id


@dataclass
class Session:
    told: list[str] = field(default_factory=list)
    """The frames that are in the model's context already."""
    owed_standing_notes: bool = False
    last_exchange: list[str] = field(default_factory=list)
    """The excerpts of the latest prompt and its answer."""
    turn_note_ids: list[str] = field(default_factory=list)
    """The notes that were lifted from the prompt that is being answered."""
    note_ids: list[str] = field(default_factory=list)
    calls: list[str] = field(default_factory=list)
    """Tells apart the latest tool calls that are in the feed."""
    folder: str | None = None
    """Where it began. The agent's shell may have moved since."""
    continues: str | None = None
    """The session that it was handed."""
    exposure: Sensitivity = "normal"
    """The strictest of what it may have been sent. It outlasts a compaction, as the agent's summary does."""
    knows_personal: bool = False
    ended: bool = False
    journal: Journal = field(default_factory=Journal)


class Sessions:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._unpruned = PRUNE_EVERY

    def load(self, occurrence: Occurrence) -> Session:
        return self._latest("key = ?", _session_key(occurrence))

    def find(self, workspace_id: str, session_id: str) -> Session:
        """Empty for one that no hook has reported."""
        return self._latest("workspace_id = ? AND session_id = ?", workspace_id, session_id)

    def _latest(self, condition: str, *values: object) -> Session:
        stored = self._store.value(f"SELECT session FROM sessions WHERE {condition} ORDER BY at DESC", *values)
        return msgspec.json.decode(stored, type=Session) if stored else Session()

    def save(self, occurrence: Occurrence, session: Session) -> None:
        del session.told[:-MAX_TOLD], session.note_ids[:-20], session.calls[:-20]
        self._store.change(
            "INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, ?)",
            *(_session_key(occurrence), to_micros(occurrence.at), msgspec.json.encode(session).decode()),
            *(occurrence.workspace_id, occurrence.event.session_id),
        )

    def is_new(self, occurrence: Occurrence) -> bool:
        """True once for each event, however many hooks report it and whether or not it was spooled as well."""
        event, at = occurrence.event, to_micros(occurrence.at)
        # The start and the end of a tool call are one entry, unless the end has news.
        kind = "tool-use" if event.tool_name and not tells_more(event) else event.type
        key = sha256(ascii((_session_key(occurrence), kind, event.step_id, event.tool_name, event.text)))[:32]
        before = self._store.value("SELECT at FROM hook_events WHERE key = ?", key)
        has_own_id = event.step_id and event.type not in ("session-start", "pre-compact")
        if before is not None and (has_own_id or abs(at - before) < ECHO / timedelta(microseconds=1)):
            return False
        self._store.change("INSERT OR REPLACE INTO hook_events VALUES (?, ?)", key, at)
        self._unpruned += 1
        if self._unpruned >= PRUNE_EVERY:
            self._unpruned = 0
            self._store.change("DELETE FROM hook_events WHERE at < ?", to_micros(occurrence.at - timedelta(days=1)))
            self._store.change("DELETE FROM sessions WHERE at < ?", to_micros(occurrence.at - RETENTION))
        return True


def _session_key(occurrence: Occurrence) -> str:
    return sha256(ascii((occurrence.tool, occurrence.event.session_id, occurrence.workspace_id)))[:32]
