"""Stores runs and their events."""

from collections.abc import Sequence

from waggle.bell import Bell
from waggle.errors import Conflict, NotFound
from waggle.executor import Event, ToolCall
from waggle.runs.lifecycle import TRANSITIONS, Run, Status, advance
from waggle.runs.outcomes import Outcomes
from waggle.runs.reports import state_report, tool_report
from waggle.signals.log import SignalLog
from waggle.store import Store
from waggle.wire import clip, now

LISTED_CHARS = 2000
_FIXED = ("status", "created_at")
_UNFINISHED = f"status IN {tuple(status for status, successors in TRANSITIONS.items() if successors)}"


class Records:
    def __init__(self, store: Store, signals: SignalLog) -> None:
        self._store = store
        self._signals = signals
        self.outcomes = Outcomes(store)
        self.bell = Bell()
        """Rings when any run has a new event or state."""
        self._unsaved: dict[str, Run] = {}

    def add(self, run: Run) -> None:
        """Record a new run, or the start of one that has waited for a limit."""
        with self._store.transaction():
            if self.exists(run.id):
                if self.has_ended(run.id):
                    raise Conflict(f"Run {run.id[:8]} was cancelled while it waited.")
                self.update(run.id, run.status, **{name: value for name, value in run if name not in _FIXED})
            else:
                self._store.change(
                    "INSERT INTO runs (id, workspace_id, status, run) VALUES (?, ?, ?, ?)",
                    *(run.id, run.workspace_id, run.status, run.model_dump_json()),
                )

    def show_unsaved(self, run_id: str, status: Status, **changes: object) -> None:
        """Tell readers how a run ended while the store cannot be written, until `update` has saved it."""
        self._unsaved[run_id] = advance(self._stored(run_id).model_copy(update=changes), status, now())
        self.bell.ring()

    def update(self, run_id: str, status: Status | None = None, **changes: object) -> Run:
        with self._store.transaction():
            run = self._stored(run_id).model_copy(update=changes)
            if status:
                before, run = run.status, advance(run, status, now())
                self._signals.report(state_report(run, before), run.sensitivity)
            self._store.change(
                "UPDATE runs SET status = ?, run = ? WHERE id = ?", run.status, run.model_dump_json(), run.id
            )
            if run.ended:
                self.outcomes.save(run)
            self._store.after_commit(lambda: self._saved(run_id))
        return run

    def _saved(self, run_id: str) -> None:
        self._unsaved.pop(run_id, None)
        self.bell.ring()

    def find(self, prefix: str) -> Run:
        run = self._stored(prefix)
        return self._unsaved.get(run.id, run)

    def _stored(self, prefix: str) -> Run:
        rows = self._store.by_prefix("runs", prefix)
        if len(rows) != 1:
            raise NotFound(f"No single run has the id {prefix!r}; `waggle runs list` shows them.")
        return Run.model_validate_json(rows[0]["run"])

    def has_ended(self, run_id: str) -> bool:
        status = self._store.value("SELECT status FROM runs WHERE id = ?", run_id)
        return run_id in self._unsaved or not TRANSITIONS[status]

    def latest(self, workspace_id: str | None, limit: int) -> list[Run]:
        """Newest first, with long tasks and results cut short."""
        sql = "SELECT run FROM runs WHERE workspace_id = coalesce(?, workspace_id) ORDER BY seq DESC LIMIT ?"
        return [_abridged(self._unsaved.get(run.id, run)) for run in self._runs(sql, workspace_id, limit)]

    def unfinished(self) -> list[Run]:
        return self._runs(f"SELECT run FROM runs WHERE {_UNFINISHED} ORDER BY seq")

    def _runs(self, sql: str, *values: object) -> list[Run]:
        return [Run.model_validate_json(run) for (run,) in self._store.rows(sql, *values)]

    def add_event(self, run: Run, number: int, event: Event) -> None:
        with self._store.transaction():
            self._store.change("INSERT INTO run_events VALUES (?, ?, ?)", run.id, number, event.model_dump_json())
            if isinstance(event, ToolCall):
                # Not `run`'s: it grows with what the agent recalls.
                self._signals.report(tool_report(run, event), self._stored(run.id).sensitivity)
        self.bell.ring()

    def mentioning(self, words: Sequence[str], workspace_id: str, limit: int) -> list[Run]:
        """The newest runs whose task or result has all of `words`."""
        having = "".join(" AND instr(lower(json_extract(run, '$.task', '$.result')), ?)" for _ in words)
        sql = f"SELECT run FROM runs WHERE workspace_id = ?{having} ORDER BY seq DESC LIMIT ?"
        return list(map(_abridged, self._runs(sql, workspace_id, *words, limit)))

    def briefed_with(self, workspace_id: str, frame_id: str) -> list[Run]:
        sql = "SELECT run FROM runs WHERE workspace_id = ? AND instr(json_extract(run, '$.frameIds'), ?)"
        return self._runs(sql, workspace_id, frame_id)

    def notes_from(self, workspace_id: str, frame_id: str) -> list[str]:
        """The ids of the notes that came of the runs which were given that frame."""
        return [note_id for run in self.briefed_with(workspace_id, frame_id) for note_id in self.notes_of(run)]

    def in_worktree(self, workspace_id: str, site_id: str) -> list[Run]:
        """Oldest first. The plus keeps SQLite to the index of worktrees."""
        sql = "SELECT run FROM runs WHERE +workspace_id = ? AND json_extract(run, '$.worktreeId') = ? ORDER BY seq"
        return self._runs(sql, workspace_id, site_id)

    def notes_of(self, run: Run) -> list[str]:
        """The ids of the notes that its result and its sub-agents' results became."""
        rows = self._store.rows("SELECT json_extract(agent, '$.noteId') FROM sub_agents WHERE run_id = ?", run.id)
        return list(filter(None, [run.note_id, *(note_id for (note_id,) in rows)]))

    def tool_names(self, run_id: str) -> list[str]:
        """The name of each tool call of a run, in order."""
        sql = "SELECT json_extract(event, '$.name') FROM run_events WHERE run_id = ?"
        sql += " AND json_extract(event, '$.type') = 'tool_call' ORDER BY number"
        return [name for (name,) in self._store.rows(sql, run_id)]

    def exists(self, run_id: str) -> bool:
        return self._store.row("SELECT 1 FROM runs WHERE id = ?", run_id) is not None

    def events(self, run_id: str, after: int, limit: int) -> list[tuple[int, str]]:
        """Numbers and JSON of the events that follow number `after`."""
        sql = "SELECT number, event FROM run_events WHERE run_id = ? AND number > ? ORDER BY number LIMIT ?"
        return [(number, event) for number, event in self._store.rows(sql, run_id, after, limit)]


def _abridged(run: Run) -> Run:
    result = run.result and clip(run.result, LISTED_CHARS)
    evidence = [each.model_copy(update={"output": ""}) for each in run.evidence[-1:]]  # Its label rests on this.
    return run.model_copy(update={"task": clip(run.task, LISTED_CHARS), "result": result, "evidence": evidence})
