"""Forgetting, followed into every place in the store where a frame's words may have been copied."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched

from waggle.errors import Conflict
from waggle.memory.frames import Frame
from waggle.memory.shelf import Shelf
from waggle.runs.records import Records
from waggle.store import Store

FORGOTTEN = "[This result held a memory that has been forgotten.]"
MIN_TRACE_CHARS, MAX_TRACE_CHARS = 12, 120
STOCK_PHRASE_CHARS = 40
"""Unrelated runs may well end with the same result, if it is no longer than this."""
BATCH = 2000

# Each statement takes the workspace, then the frame's id or its trace, as plain text and as it looks inside JSON.
_COPIES = (
    "UPDATE receipts SET text = NULL WHERE workspace_id = ?1 AND (instr(text, ?2) OR instr(frame_ids, ?3))",
    "UPDATE proposals SET plan = NULL WHERE workspace_id = ?1 AND instr(plan, ?3)",
    "DELETE FROM signals WHERE workspace_id = ?1 AND instr(body, ?3)",
    "DELETE FROM mail WHERE workspace_id = ?1 AND instr(letter, ?3)",
    "DELETE FROM skills WHERE workspace_id = ?1 AND instr(skill, ?3) AND json_extract(skill, '$.installed') = '{}'",
    "UPDATE sessions SET session = json_remove(session, '$.journal')"
    " WHERE workspace_id = ?1 AND instr(json_extract(session, '$.journal'), ?3)",
    "DELETE FROM shares WHERE workspace_id = ?1 AND instr(message, ?3)",
    "DELETE FROM team_outbox WHERE workspace_id = ?1 AND instr(change, ?3) AND key NOT IN (SELECT id FROM team_notes)",
    "UPDATE team_tasks SET task = json_set(task, '$.prompt', '[Forgotten.]', '$.result', NULL,"
    " '$.status', replace(json_extract(task, '$.status'), 'unsent', 'cancelled'))"
    " WHERE workspace_id = ?1 AND instr(task, ?3)",
)
# These also take the frame's id if only the runs that made it or were given it are to be searched, and else "".
_RUNS = (
    "SELECT id FROM runs WHERE workspace_id = ?1 AND (instr(json_extract(run, '$.noteId', '$.frameIds'), ?4)"
    " OR id IN (SELECT run_id FROM sub_agents WHERE json_extract(agent, '$.noteId') = ?4))"
)
_COPIES_IN_RUNS = (
    f"DELETE FROM run_events WHERE run_id IN ({_RUNS})"
    " AND (instr(event, ?3) OR run_id IN (SELECT id FROM runs WHERE json_extract(run, '$.noteId') = ?2))",
    f"UPDATE runs SET run = json_set(run, '$.result', '{FORGOTTEN}') WHERE id IN ({_RUNS})"
    " AND json_extract(run, '$.result') IS NOT NULL AND (instr(json_extract(run, '$.result'), ?2)"
    # A result that became no note is a quotation of its frames.
    " OR coalesce(json_extract(run, '$.noteId') = ?2, instr(json_extract(run, '$.frameIds'), ?3)))",
)
_KEPT_BY_PURGE = ("frames", "forgotten", "receipts", "team_workspaces")


@dataclass(frozen=True)
class Erasure:
    store: Store
    shelf: Shelf
    records: Records

    def echoes(self, frame: Frame) -> list[Frame]:
        """Other frames that hold its words, such as the excerpt that a note was lifted from."""
        trace = _trace(frame)
        holding = "workspace_id = ? AND id != ? AND instr(content, ?) LIMIT 100"
        return self.shelf.where(holding, frame.workspace_id, frame.id, trace) if trace else []

    def forget(self, frames: Sequence[Frame]) -> list[str]:
        """Returns their ids, and those of the results that went with them."""
        with self.store.transaction():
            sent = [frame for frame in frames if frame.reviewed]
            results = {echo.id: echo for frame in sent for echo in self._results_repeating(frame)}
            frames = list(({frame.id: frame for frame in frames} | results).values())
            for workspace_id in {frame.workspace_id for frame in frames}:
                self.shelf.forget([frame for frame in frames if frame.workspace_id == workspace_id])
            for frame in frames:
                # An unreviewed note has never left, so rejecting thousands searches for none.
                if frame.reviewed or len(frames) == 1:
                    self._erase_copies(frame)
        self._scrub_files()
        return [frame.id for frame in frames]

    def purge(self, workspace_id: str) -> int:
        """Erase all that a workspace holds but its policy and its receipts, less their text. Counts the frames."""
        if any(not run.ended for run in self.records.latest(workspace_id, 1000)):
            raise Conflict("A run is under way in this workspace; cancel it or let it end first.")
        ids = [
            frame_id for (frame_id,) in self.store.rows("SELECT id FROM frames WHERE workspace_id = ?", workspace_id)
        ]
        for some in batched(ids, BATCH):
            self.shelf.remove(workspace_id, some)
        # Asked of the schema, so that a table which is added later cannot be overlooked.
        tables = self.store.rows(
            "SELECT each.name FROM sqlite_schema AS each, pragma_table_info(each.name) AS field"
            " WHERE each.type = 'table' AND field.name = 'workspace_id'"
        )
        with self.store.transaction():
            self.store.change(
                "DELETE FROM run_events WHERE run_id IN (SELECT id FROM runs WHERE workspace_id = ?)", workspace_id
            )
            for (table,) in tables:
                if table not in _KEPT_BY_PURGE:
                    self.store.change(f"DELETE FROM {table} WHERE workspace_id = ?", workspace_id)
            self.store.change("UPDATE receipts SET text = NULL WHERE workspace_id = ?", workspace_id)
            self.store.change("UPDATE workspaces SET indexed_head = NULL WHERE id = ?", workspace_id)
            self.store.change(
                "UPDATE team_workspaces SET read_up_to = 0, reading = reading + 1 WHERE workspace_id = ?", workspace_id
            )
        self._scrub_files()
        return len(ids)

    def _erase_copies(self, frame: Frame) -> None:
        trace = _trace(frame)
        is_stock = frame.origin == "run" and len(trace or "") < STOCK_PHRASE_CHARS
        for mark in _marks(frame):
            values = frame.workspace_id, mark, json.dumps(mark, ensure_ascii=False)[1:-1]
            # A teammate must not be able to erase other text here by sharing its words and then withdrawing them.
            is_theirs = frame.origin == "team" and mark == trace
            for statement in () if is_theirs else _COPIES:
                self.store.change(statement, *values)
            for statement in _COPIES_IN_RUNS:
                self.store.change(statement, *values, frame.id if is_theirs or (is_stock and mark == trace) else "")

    def _results_repeating(self, frame: Frame) -> list[Frame]:
        """They would take its words into the next brief."""
        notes, trace = self.shelf.get(self.records.notes_from(frame.workspace_id, frame.id)), _trace(frame)
        return [note for note in notes if trace and trace in note.content]

    def _scrub_files(self) -> None:
        # FTS5 only marks a deletion: the terms stay on disk until its segments are merged.
        for (index,) in self.store.rows("SELECT name FROM sqlite_schema WHERE sql LIKE '%USING fts5 (%'"):
            self.store.change(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
        self.store.checkpoint()


def _marks(frame: Frame) -> list[str]:
    """What a copy is known by. A handoff quotes single sentences, but always names the run or the session."""
    handed_from = frame.source if frame.origin == "run" else frame.session_id and f"session {frame.session_id}"
    return list(filter(None, (frame.id, _trace(frame), handed_from)))


def _trace(frame: Frame) -> str | None:
    """The stretch of a frame by which a copy is known: the start of its longest line. A short one could be anyone's."""
    lines = (frame.content.partition("\nResult: ")[2] if frame.origin == "run" else frame.content).splitlines()
    longest = max(map(str.strip, lines), key=len, default="")
    return longest[:MAX_TRACE_CHARS] if len(longest) >= MIN_TRACE_CHARS else None
