"""Stores runs and their events."""

from collections.abc import Sequence

from waggle.bell import Bell
from waggle.errors import NotFound
from waggle.executor import Event, ToolCall
from waggle.runs.lifecycle import TRANSITIONS, Run, Status, advance
from waggle.runs.reports import state_report, tool_report
from waggle.signals.log import SignalLog
from waggle.store import Store
from waggle.wire import clip, now

LISTED_CHARS = 2000


class Records:
    def __init__(self, store: Store, signals: SignalLog) -> None:
        self._store = store
        self._signals = signals
        self.bell = Bell()
        """Rings when any run has a new event or state."""

    def add(self, run: Run) -> None:
        self._store.change(
            "INSERT INTO runs (id, workspace_id, status, run) VALUES (?, ?, ?, ?)",
            *(run.id, run.workspace_id, run.status, run.model_dump_json()),
        )

    def update(self, run_id: str, status: Status | None = None, **changes: object) -> Run:
        with self._store.transaction():
            run = self.find(run_id).model_copy(update=changes)
            if status:
                run = advance(run, status, now())
                self._signals.report(state_report(run), run.sensitivity)
            self._store.change(
                "UPDATE runs SET status = ?, run = ? WHERE id = ?", run.status, run.model_dump_json(), run.id
            )
            self._store.after_commit(self.bell.ring)
        return run

    def find(self, prefix: str) -> Run:
        rows = self._store.by_prefix("runs", prefix)
        if len(rows) != 1:
            raise NotFound(f"No single run has the id {prefix!r}; `waggle runs list` shows them.")
        return Run.model_validate_json(rows[0]["run"])

    def has_ended(self, run_id: str) -> bool:
        return not TRANSITIONS[self._store.value("SELECT status FROM runs WHERE id = ?", run_id)]

    def latest(self, workspace_id: str | None, limit: int) -> list[Run]:
        """Newest first, with long tasks and results cut short."""
        sql = "SELECT run FROM runs WHERE workspace_id = coalesce(?, workspace_id) ORDER BY seq DESC LIMIT ?"
        return [_abridged(Run.model_validate_json(run)) for (run,) in self._store.rows(sql, workspace_id, limit)]

    def unfinished_ids(self) -> list[str]:
        open_states = [status for status, successors in TRANSITIONS.items() if successors]
        sql = f"SELECT id FROM runs WHERE status IN ({', '.join('?' * len(open_states))})"
        return [run_id for (run_id,) in self._store.rows(sql, *open_states)]

    def add_event(self, run: Run, number: int, event: Event) -> None:
        with self._store.transaction():
            self._store.change("INSERT INTO run_events VALUES (?, ?, ?)", run.id, number, event.model_dump_json())
            if isinstance(event, ToolCall):
                self._signals.report(tool_report(run, event), run.sensitivity)
        self.bell.ring()

    def mentioning(self, words: Sequence[str], workspace_id: str, limit: int) -> list[Run]:
        """The newest runs whose task or result has all of `words`."""
        having = "".join(" AND instr(lower(json_extract(run, '$.task', '$.result')), ?)" for _ in words)
        sql = f"SELECT run FROM runs WHERE workspace_id = ?{having} ORDER BY seq DESC LIMIT ?"
        return [
            _abridged(Run.model_validate_json(run)) for (run,) in self._store.rows(sql, workspace_id, *words, limit)
        ]

    def briefed_with(self, workspace_id: str, frame_id: str) -> list[Run]:
        sql = "SELECT run FROM runs WHERE workspace_id = ? AND instr(json_extract(run, '$.frameIds'), ?)"
        return [Run.model_validate_json(run) for (run,) in self._store.rows(sql, workspace_id, frame_id)]

    def exists(self, run_id: str) -> bool:
        return self._store.row("SELECT 1 FROM runs WHERE id = ?", run_id) is not None

    def events(self, run_id: str, after: int, limit: int) -> list[tuple[int, str]]:
        """Numbers and JSON of the events that follow number `after`."""
        sql = "SELECT number, event FROM run_events WHERE run_id = ? AND number > ? ORDER BY number LIMIT ?"
        return [(number, event) for number, event in self._store.rows(sql, run_id, after, limit)]


def _abridged(run: Run) -> Run:
    result = run.result and clip(run.result, LISTED_CHARS)
    return run.model_copy(update={"task": clip(run.task, LISTED_CHARS), "result": result})
