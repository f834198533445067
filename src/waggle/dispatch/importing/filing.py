"""Stores the worker's batches: each in one transaction, with the bookmarks that it reaches."""

import json
import os
import secrets
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

import msgspec

from waggle.dispatch.importing.attribution import Attribution, Owner
from waggle.dispatch.importing.batches import Batch, Outline, Passages, Problem, Reached, Restored, Source, Turns
from waggle.egress.receipts import EXPOSURE
from waggle.memory.frames import strictest
from waggle.memory.shelf import Row, Shelf
from waggle.store import Store
from waggle.wire import sha256

_MICROSECOND = timedelta(microseconds=1)
_LEAD = timedelta(seconds=10) // _MICROSECOND
"""A hook speaks to a session a little before the tool records the first prompt."""

_Gathered = defaultdict[str, dict[str | None, tuple[Row, str]]]
"""A batch's new turns by workspace and key, each with the exchange before it. They are stored in one go."""


@dataclass
class Tally:
    imported: Counter[str] = field(default_factory=Counter)
    """By workspace."""
    by_tool: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    """By reason."""
    notes: int = 0
    removed: int = 0
    problems: list[tuple[Source, str]] = field(default_factory=list)


@dataclass(frozen=True)
class Filing:
    store: Store
    shelf: Shelf
    attribution: Attribution
    sources: Sequence[Source]
    tally: Tally

    def file(self, batch: Batch) -> None:
        self.tally.skipped["damaged"] += batch.damaged
        # Owners are found first, because git may have to be asked.
        owners = [None if isinstance(part, Reached | Problem | Outline) else self._owner(part) for part in batch.parts]
        gathered: _Gathered = defaultdict(dict)
        with self.store.transaction():
            for part, owner in zip(batch.parts, owners, strict=True):
                source = self.sources[part.source]
                match part:
                    case Reached(bookmark=bookmark):
                        self.store.change(
                            "INSERT OR REPLACE INTO bookmarks VALUES (?, ?, ?)",
                            *(source.raw_path, bookmark_owner(source), msgspec.json.encode(bookmark).decode()),
                        )
                    case Problem(text=text):
                        self.tally.problems.append((source, text))
                    case Outline():
                        self._drop_stale(part, bookmark_owner(source) or None)
                    case Turns() | Passages() if owner and source.tool and not owner.captures:
                        self.tally.skipped["captureOff"] += len(part.rows)
                        sql = "INSERT OR IGNORE INTO left_out VALUES (?, ?)"
                        self.store.change(sql, source.raw_path, owner.workspace_id)
                    case Turns() if owner:
                        self._turns(part, source, owner.workspace_id, gathered)
                    case Passages() if owner:
                        self._passages(part, source, owner.workspace_id)
                    case Restored() if owner:
                        self._restore(part, source, owner.workspace_id)
            for workspace_id, turns in gathered.items():
                self._put_turns(workspace_id, list(turns.values()))

    def _owner(self, part: Turns | Passages | Restored) -> Owner:
        source = self.sources[part.source]
        match part:
            case Turns() if named := self._named_by_hooks(part.rows[0].session_id):
                return self.attribution.named(named)
            case Turns(folder=str(folder)):
                return self.attribution.of(Path(folder), part.rows[0].created_at)
            case Restored(root=str(root), named=str(named)):
                return self.attribution.named(named, Path(root))
            case Restored(root=str(root)):
                return self.attribution.of(Path(root))
        if source.workspace_id:
            return self.attribution.named(source.workspace_id)
        return self.attribution.of(Path(source.folder.decode(errors="replace")))

    def _named_by_hooks(self, session_id: str | None) -> str | None:
        """A session's hooks may have been told its workspace by WAGGLE_WORKSPACE_ID, which no transcript records."""
        named: str | None = self.store.value(
            "SELECT id FROM workspaces WHERE place IS NULL AND birthmark IS NULL AND id ="
            " (SELECT workspace_id FROM frames WHERE session_id = ? AND external_id IS NOT NULL LIMIT 1)",
            session_id,
        )
        return named

    def _turns(self, part: Turns, source: Source, workspace_id: str, gathered: _Gathered) -> None:
        if self.store.row("SELECT 1 FROM runs WHERE json_extract(run, '$.sessionId') = ?", part.rows[0].session_id):
            self.tally.skipped["supervisedRun"] += len(part.rows)
            return
        # In any workspace, since a folder may lead to another now than it did for the hook.
        chosen = self._unseen(part.rows, workspace_id, anywhere=True, also_known=gathered[workspace_id])
        rows = [part.rows[index] for index in chosen]
        self._inherit_sensitivity([row for row in rows if row.origin == "agent"], workspace_id, part.began_at)
        self._count(source, workspace_id, rows)
        for row, index in zip(rows, chosen, strict=True):
            gathered[workspace_id][row.external_id] = (row, part.exchanges[index])

    def _put_turns(self, workspace_id: str, turns: Sequence[tuple[Row, str]]) -> None:
        rows = dict(zip(_neighbouring_ids(len(turns)), (row for row, _ in turns), strict=True))
        numbered = zip(self.shelf.put(workspace_id, rows), turns, strict=True)
        prompts = [(seq, row.created_at, exchange) for seq, (row, exchange) in numbered if row.origin == "user"]
        self.store.change_many("INSERT INTO unlifted VALUES (?, ?, ?)", prompts)

    def _inherit_sensitivity(self, answers: Sequence[Row], workspace_id: str, began_at: int) -> None:
        """An answer may derive from whatever its session was sent before it.

        Receipts name no session and a destination may be a guess, so all that left while the session lasted counts,
        and as for a hook, what its destination got in the day before.
        """
        for destination in {row.destination for row in answers}:
            if sent := self.store.rows(
                "SELECT sensitivity, min(at) FROM receipts WHERE sensitivity != 'normal' AND workspace_id = ?"
                " AND at > iif(? IN (destination, 'unknown'), ?, ?) GROUP BY sensitivity",
                *(workspace_id, destination, began_at - EXPOSURE // _MICROSECOND, began_at - _LEAD),
            ):
                for row in (row for row in answers if row.destination == destination):
                    row.sensitivity = strictest(level for level, at in sent if at <= row.created_at + _LEAD)

    def _drop_stale(self, outline: Outline, workspace_id: str | None) -> None:
        stale = self.store.rows(
            "SELECT workspace_id, id FROM frames INDEXED BY frames_by_key"
            " WHERE session_id IS NULL AND external_id BETWEEN ? AND ? AND workspace_id = coalesce(?, workspace_id)"
            " AND external_id NOT IN (SELECT value FROM json_each(?))",
            *(outline.prefix, f"{outline.prefix}~", workspace_id, json.dumps(outline.keys)),
        )
        for holder in {holder for holder, _ in stale}:
            self.shelf.remove(holder, [frame_id for each, frame_id in stale if each == holder])
        self.tally.removed += len(stale)

    def _passages(self, part: Passages, source: Source, workspace_id: str) -> None:
        self.store.change_many(  # Lines move.
            "UPDATE frames INDEXED BY frames_by_key SET source = ?1"
            " WHERE session_id IS NULL AND external_id = ?2 AND workspace_id = ?3 AND source != ?1",
            [(row.source, row.external_id, workspace_id) for row in part.rows],
        )
        rows = [part.rows[index] for index in self._unseen(part.rows, workspace_id)]
        self._put(source, workspace_id, {secrets.token_hex(8): row for row in rows})

    def _restore(self, part: Restored, source: Source, workspace_id: str) -> None:
        new: dict[str, Row] = {}
        retired = []
        for row, exported_id, successor in zip(part.rows, part.ids, part.successors, strict=True):
            frame_id = self._local_id(exported_id, workspace_id)
            if self.store.row("SELECT 1 FROM forgotten WHERE frame_id IN (?, ?)", exported_id, frame_id):
                self.tally.skipped["forgotten"] += 1
            elif frame_id in new or self.store.row("SELECT 1 FROM frames WHERE id = ?", frame_id):
                self.tally.skipped["known"] += 1
            elif self._unseen([row], workspace_id, by_key=row.kind == "excerpt" and bool(row.session_id)):
                new[frame_id] = row
            if successor:
                retired.append((self._local_id(successor, workspace_id), frame_id))
        self._put(source, workspace_id, new)
        for successor, frame_id in retired:
            # A file can retire what a file brought, and nothing that was said here.
            if self.store.change(
                "UPDATE frames SET superseded_by = ? WHERE id = ?"
                " AND superseded_by IS NULL AND (origin = 'import' OR ?)",
                *(successor, frame_id, frame_id in new),
            ):
                self.shelf.changed(workspace_id)

    def _local_id(self, exported_id: str, workspace_id: str) -> str:
        """A frame keeps its id unless another workspace here has the original."""
        derived = sha256(f"{workspace_id}\0{exported_id}")[:16]
        sql = "SELECT 1 FROM frames WHERE id = ? OR (id = ? AND workspace_id != ?)"
        return derived if self.store.row(sql, derived, exported_id, workspace_id) else exported_id

    def _unseen(
        self,
        rows: Sequence[Row],
        workspace_id: str,
        *,
        anywhere: bool = False,
        by_key: bool = True,
        also_known: Container[str | None] = (),
    ) -> list[int]:
        """The positions of those of one session's rows that are neither stored nor forgotten. The rest are counted."""
        keys, within = json.dumps([row.external_id for row in rows]), None if anywhere else workspace_id
        having = "external_id IN (SELECT value FROM json_each(?)) AND workspace_id = coalesce(?, workspace_id)"
        stored = f"SELECT external_id FROM frames INDEXED BY frames_by_key WHERE session_id IS ? AND {having}"
        known = {key for (key,) in self.store.rows(stored, rows[0].session_id, keys, within)} if by_key else set()
        forgotten = {
            key for (key,) in self.store.rows(f"SELECT external_id FROM forgotten WHERE {having}", keys, within)
        }
        erased = erased_texts(self.store, workspace_id, [row.content for row in rows])
        unseen = []
        for index, row in enumerate(rows):
            if row.external_id in known or row.external_id in also_known:
                self.tally.skipped["known"] += 1
            elif row.external_id in forgotten or row.content in erased:
                self.tally.skipped["forgotten"] += 1
            else:
                known.add(row.external_id)
                unseen.append(index)
        return unseen

    def _put(self, source: Source, workspace_id: str, rows: dict[str, Row]) -> None:
        self._count(source, workspace_id, list(rows.values()))
        self.shelf.put(workspace_id, rows)

    def _count(self, source: Source, workspace_id: str, rows: Sequence[Row]) -> None:
        if rows:
            self.tally.imported[workspace_id] += len(rows)
            self.tally.by_tool[source.tool or source.form] += len(rows)
            self.tally.notes += sum(not row.reviewed for row in rows)


def bookmark_owner(source: Source) -> str:
    """A document is read once for each workspace that it is put in; a tool's file is read once."""
    return "" if source.tool else source.workspace_id


def erased_texts(store: Store, workspace_id: str, texts: Sequence[str]) -> set[str]:
    """Those of `texts` that the user has had the workspace forget."""
    if not store.row("SELECT 1 FROM forgotten WHERE workspace_id = ? LIMIT 1", workspace_id):
        return set()
    hashed = {sha256(text): text for text in texts}
    rows = store.rows(
        "SELECT content_hash FROM forgotten WHERE workspace_id = ?"
        " AND content_hash IN (SELECT value FROM json_each(?))",
        *(workspace_id, json.dumps(list(hashed))),
    )
    return {hashed[digest] for (digest,) in rows}


def _neighbouring_ids(count: int) -> list[str]:
    """Random, but alike in their first three digits, so that storing them touches few pages of the index of ids."""
    digits = os.urandom(2 + 7 * count).hex()
    return [digits[:3] + digits[at : at + 13] for at in range(4, len(digits), 14)]
