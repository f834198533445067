"""Stores frames. Every way in passes through `prepare`, which is where secrets are redacted."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import product

from msgspec import Struct
from msgspec.structs import astuple

from waggle.errors import BadInput, Conflict, Forbidden, NotFound, TooLarge
from waggle.memory.catalog import PAGE
from waggle.memory.frames import MAX_FRAME_CHARS, Draft, Frame, Kind, Origin, Sensitivity, searchable_text, strictest
from waggle.memory.terms import indexable
from waggle.scan.secrets import Redactor
from waggle.store import Store, from_micros, to_micros
from waggle.wire import new_id, now, sha256

EXCERPT, COMMIT, DOCUMENT, NOTE = range(4)

Listener = Callable[[str], None]

_untold: ContextVar[set[str] | None] = ContextVar("untold", default=None)


class Row(Struct, array_like=True, gc=False):
    """A draft that is redacted and ready to store: the columns of a frame, and then its text for the keyword index."""

    kind: Kind
    origin: Origin
    source: str
    sensitivity: Sensitivity
    personal: bool
    reviewed: bool
    created_at: int
    session_id: str | None
    external_id: str | None
    destination: str | None
    title: str | None
    content: str
    terms: str


def prepare(drafts: Sequence[Draft], redactor: Redactor) -> list[Row]:
    """The part of storing that needs no store, so that another process can do it."""
    contents = redactor.redact_many([draft.content for draft in drafts])
    labels = list({label for draft in drafts for label in (draft.title, draft.session_id, draft.external_id) if label})
    clean: dict[str | None, str] = dict(zip(labels, redactor.redact_many(labels), strict=True))
    prepared_at = now()
    return [
        Row(
            _kind(draft),
            draft.origin,
            draft.source,
            draft.sensitivity,
            draft.personal,
            draft.reviewed,
            to_micros(draft.created_at or prepared_at),
            clean.get(draft.session_id),
            clean.get(draft.external_id),
            draft.destination,
            title := clean.get(draft.title),
            content,
            indexable(searchable_text(title, content)),
        )
        for draft, content in zip(drafts, contents, strict=True)
    ]


class Shelf:
    def __init__(self, store: Store, redactor: Redactor) -> None:
        self._store = store
        self._redactor = redactor
        self.on_added: list[Listener] = []
        self.on_superseded: list[Callable[[Frame, Draft, str], None]] = []
        """Called inside the transaction with the old frame, and the draft and id of the new one."""
        self.on_retired: list[Listener] = []
        """Told the id of a workspace in which a frame was removed or superseded."""
        self.on_noted: list[Callable[[Frame, int], None]] = []
        """Told, inside the transaction, the last of the notes that someone added and how many there were."""

    def add(self, workspace_id: str, drafts: Sequence[Draft]) -> list[str]:
        """Store all of `drafts` or none, and return their ids in order. A turn that is here already keeps its frame."""
        for draft in drafts:
            _check(draft)
        prepared = prepare(drafts, self._redactor)
        new: dict[str, Row] = {}
        ids = []
        with self._store.transaction():
            for draft, row in zip(drafts, prepared, strict=True):
                if (frame_id := self._absorb(workspace_id, row)) is None:
                    new[frame_id := new_id()] = row
                    for old_id in draft.supersedes:
                        draft = self._supersede(workspace_id, old_id, draft, frame_id)
                    row.kind, row.sensitivity, row.personal = _kind(draft), draft.sensitivity, draft.personal
                ids.append(frame_id)
            self.put(workspace_id, new)
            if notes := [frame_id for frame_id, row in new.items() if row.reviewed and _urgency(row) == NOTE]:
                for listener in self.on_noted:
                    listener(self.get(notes[-1:])[0], len(notes))
        return ids

    def rewrite(self, frame: Frame, draft: Draft) -> None:
        """Give a frame that Waggle wrote new words, under the same id."""
        labelled = replace(
            draft, **frame.model_dump(by_alias=False, include={"sensitivity", "personal", "reviewed", "created_at"})
        )
        with self._store.transaction():
            self.remove(frame.workspace_id, [frame.id])
            self.put(frame.workspace_id, {frame.id: prepare([labelled], self._redactor)[0]})
            self._store.change("UPDATE frames SET pinned = ? WHERE id = ?", frame.pinned, frame.id)

    def put(self, workspace_id: str, rows: Mapping[str, Row]) -> range:
        """Store prepared rows under these ids, and return their `seq`s."""
        with self._store.transaction():
            first = self._store.last_seq("frames") + 1
            numbered = list(enumerate(rows.values(), first))
            columns = [
                (seq, each, workspace_id, *astuple(row)[:-1]) for each, (seq, row) in zip(rows, numbered, strict=True)
            ]
            self._store.insert(f"frames (seq, id, workspace_id, {', '.join(Row.__struct_fields__[:-1])})", columns)
            self._store.insert("vectors (seq, urgency)", [(seq, _urgency(row)) for seq, row in numbered])
            sorts = {(seq // PAGE, row.kind, row.origin): seq for seq, row in numbered}
            changes = [(workspace_id, seq, kind, origin) for (_, kind, origin), seq in sorts.items()]
            self._store.insert("catalog_changes", changes)
            # Row by row and last: a statement of several rows makes FTS5 write out what it has gathered.
            self._store.change_many(
                "INSERT INTO frame_terms (rowid, text) VALUES (?, ?)", [(seq, row.terms) for seq, row in numbered]
            )
            if rows and (untold := _untold.get()) is not None:
                untold.add(workspace_id)
            elif rows:
                self._tell(self.on_added, workspace_id)
        return range(first, first + len(rows))

    @contextmanager
    def in_bulk(self) -> Iterator[None]:
        """Listeners hear of what this thread adds only at the end, so that embedding does not compete with it."""
        untold: set[str] = set()
        token = _untold.set(untold)
        try:
            yield
        finally:
            _untold.reset(token)
            for workspace_id, listener in product(untold, self.on_added):
                listener(workspace_id)

    def _absorb(self, workspace_id: str, row: Row) -> str | None:
        """The id of the excerpt that `row` repeats. A note that awaits review gives way to the same one said live."""
        if not (row.session_id and row.external_id):
            return None
        twin = self._store.row(
            "SELECT id, kind, sensitivity, reviewed FROM frames INDEXED BY frames_by_key"
            " WHERE session_id = ? AND external_id = ? AND workspace_id = ? AND content = ? AND superseded_by IS NULL",
            *(row.session_id, row.external_id, workspace_id, row.content),
        )
        if twin and twin["kind"] == row.kind == "excerpt":
            sensitivity = strictest([twin["sensitivity"], row.sensitivity])
            self._store.change("UPDATE frames SET sensitivity = ? WHERE id = ?", sensitivity, twin["id"])
            return str(twin["id"])
        if twin and row.reviewed and not twin["reviewed"]:
            self.remove(workspace_id, [twin["id"]])
        return None

    def _supersede(self, workspace_id: str, old_id: str, draft: Draft, new_frame_id: str) -> Draft:
        """Retire the old frame. Its successor is of the same kind unless it says otherwise, and no less sensitive."""
        old = self.find(old_id, workspace_id)
        if draft.origin != "user" and old.origin != draft.origin:
            raise Forbidden(f"Only the user can supersede frame {old.id}; add a separate note instead.")
        if old.superseded_by:
            raise Conflict(f"Frame {old.id} is already superseded; supersede {old.superseded_by} instead.")
        self._store.change("UPDATE frames SET superseded_by = ? WHERE id = ?", new_frame_id, old.id)
        self._tell(self.on_retired, workspace_id)
        for listener in self.on_superseded:
            listener(old, draft, new_frame_id)
        sensitivity = strictest([draft.sensitivity, old.sensitivity])
        return replace(
            draft, kind=draft.kind or old.kind, sensitivity=sensitivity, personal=draft.personal or old.personal
        )

    def find(self, prefix: str, workspace_id: str | None = None) -> Frame:
        rows = self._store.by_prefix("whole_frames", prefix, workspace_id)
        if len(rows) != 1:
            raise NotFound(f"No single frame has the id {prefix!r}; `waggle recall` shows ids.")
        return _frame(rows[0])

    def get(self, ids: Sequence[str]) -> list[Frame]:
        """Those of the frames that still exist, in the order asked for."""
        sql = (
            "SELECT frames.* FROM json_each(?) AS wanted CROSS JOIN whole_frames AS frames ON frames.id = wanted.value"
        )
        return [_frame(row) for row in self._store.rows(sql, json.dumps(ids))]

    def any_personal(self, ids: Sequence[str]) -> bool:
        sql = "SELECT 1 FROM json_each(?) AS wanted CROSS JOIN frames ON frames.id = wanted.value AND personal LIMIT 1"
        return bool(self._store.value(sql, json.dumps(ids)))

    def standing(self, workspace_id: str, kind: Kind, limit: int, since: datetime | None = None) -> list[Frame]:
        """The newest live notes of one of the kinds that hold whatever the task is."""
        rows = self._store.rows(
            "SELECT * FROM whole_frames WHERE kind IN ('constraint', 'decision', 'blocker', 'state', 'preference')"
            " AND workspace_id = ? AND kind = ? AND superseded_by IS NULL AND created_at > ? ORDER BY seq DESC LIMIT ?",
            *(workspace_id, kind, to_micros(since) if since else -(2**63), limit),
        )
        return [_frame(row) for row in rows]

    def at(self, seqs: Sequence[int]) -> dict[int, Frame]:
        rows = self._store.rows(
            "SELECT * FROM whole_frames WHERE seq IN (SELECT value FROM json_each(?))", json.dumps(seqs)
        )
        return {row["seq"]: _frame(row) for row in rows}

    def remove(self, workspace_id: str, ids: Sequence[str]) -> None:
        """Take frames out. Whatever brought them may bring them again."""
        if not ids:
            return
        chosen = "FROM frames WHERE id IN (SELECT value FROM json_each(?))"
        with self._store.transaction():
            rows = self._store.rows(f"SELECT seq, title, content {chosen}", json.dumps(ids))
            self._store.change_many(
                "INSERT INTO frame_terms (frame_terms, rowid, text) VALUES ('delete', ?, ?)",
                [(seq, indexable(searchable_text(title, content))) for seq, title, content in rows],
            )
            self._store.change(f"DELETE {chosen}", json.dumps(ids))
            self._tell(self.on_retired, workspace_id)

    def forget(self, frames: Sequence[Frame]) -> None:
        """Take frames of one workspace out for good: no import brings them back."""
        with self._store.transaction():
            self._store.change_many(
                "INSERT OR IGNORE INTO forgotten VALUES (?, ?, ?, ?)",
                [(frame.id, frame.workspace_id, frame.external_id, sha256(frame.content)) for frame in frames],
            )
            if frames:
                self.remove(frames[0].workspace_id, [frame.id for frame in frames])

    def changed(self, workspace_id: str) -> None:
        """Inside a transaction: say that frames were relabelled or superseded."""
        self._tell(self.on_retired, workspace_id)

    def where(self, condition: str, *values: object) -> list[Frame]:
        """`condition` is SQL of our own, and may go on to order and limit."""
        return [_frame(row) for row in self._store.rows(f"SELECT * FROM whole_frames WHERE {condition}", *values)]

    def _tell(self, listeners: list[Listener], workspace_id: str) -> None:
        for listener in listeners:
            self._store.after_commit(partial(listener, workspace_id))


def _check(draft: Draft) -> None:
    if not draft.content.strip():
        raise BadInput("There is nothing to remember; give some text.")
    if len(draft.content) > MAX_FRAME_CHARS:
        raise TooLarge(f"A frame holds at most {MAX_FRAME_CHARS:,} characters; split the text.")


def _kind(draft: Draft) -> Kind:
    return draft.kind or ("preference" if draft.personal else "fact")


def _urgency(row: Row) -> int:
    """Which frames are embedded first: notes, then documents, then commits, then excerpts."""
    if row.kind == "excerpt":
        return EXCERPT
    if row.origin == "repository":
        return DOCUMENT if row.title else COMMIT
    return NOTE


def _frame(row: sqlite3.Row) -> Frame:
    return Frame.model_validate(
        {**row, "created_at": from_micros(row["created_at"]), "conflicts_with": (row["rivals"] or "").split()}
    )
