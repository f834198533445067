"""Sees every run through to one true final state, and keeps what it found."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

from waggle.egress.brief import without_memories
from waggle.errors import Conflict
from waggle.executor import Executor, Failure, Job, Outcome, Usage
from waggle.memory.frames import Draft
from waggle.memory.shelf import Shelf
from waggle.runs.lifecycle import Run, Status
from waggle.runs.log import RunLog
from waggle.runs.records import Records
from waggle.scan.secrets import Redactor
from waggle.store import Store
from waggle.wire import clip, one_line

MAX_NOTE_CHARS = 8000
END_WAIT_S = 10

Interruption = Literal["cancelled", "interrupted", "timeout"]
Observer = Callable[[Failure | None], None]

log = logging.getLogger(__name__)


@dataclass
class _Live:
    """The part of a run that exists only while the sidecar does."""

    stop: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)
    interruption: Interruption | None = None

    def interrupt(self, why: Interruption) -> None:
        self.interruption = self.interruption or why
        self.stop.set()


class Supervisor:
    def __init__(self, store: Store, records: Records, shelf: Shelf, redactor: Redactor) -> None:
        self._store = store
        self._records = records
        self._shelf = shelf
        self._redactor = redactor
        self._live: dict[str, _Live] = {}
        # Whatever an earlier sidecar left unfinished has been ended by its guard.
        for run_id in records.unfinished_ids():
            records.update(run_id, "interrupted")

    @property
    def active(self) -> int:
        return len(self._live)

    def launch(self, run: Run, executor: Executor, job: Job, timeout_s: float, observe: Observer) -> None:
        """Record `run` in the caller's transaction, and start it only once that has committed."""

        def start() -> None:
            live = self._live[run.id] = _Live()
            arguments = (live, executor, job, timeout_s, observe)
            threading.Thread(target=self._supervise, args=arguments, name=f"run-{run.id}", daemon=True).start()

        with self._store.transaction():
            self._records.add(run)
            self._store.after_commit(start)

    def cancel(self, run: Run) -> Run:
        """Returns once the run's processes are gone."""
        if live := self._live.get(run.id):
            live.interrupt("cancelled")
            live.ended.wait(END_WAIT_S)
        elif run.status != "cancelled":
            raise Conflict(f"Run {run.id} has already ended as {run.status}, so there is nothing to cancel.")
        return self._records.find(run.id)

    def shut_down(self) -> None:
        running = list(self._live.values())
        for live in running:
            live.interrupt("interrupted")
        for live in running:
            live.ended.wait(END_WAIT_S)

    def _supervise(self, live: _Live, executor: Executor, job: Job, timeout_s: float, observe: Observer) -> None:
        deadline = threading.Timer(timeout_s, live.interrupt, ["timeout"])
        deadline.start()
        try:
            run = self._records.update(job.run_id, "running")
            outcome = executor.execute(job, RunLog(self._records, self._redactor, run).write, live.stop)
            if not live.interruption:
                observe(outcome.failure)
            self._conclude(job.run_id, *_judge(outcome, live.interruption, timeout_s), executor)
        except Exception as error:  # Whatever went wrong, the run must not stay "running".
            log.exception("Run %s crashed", job.run_id)
            failure = Failure(kind="crashed", message=f"The run could not go on ({error}); see the sidecar's log.")
            self._conclude(job.run_id, "failed", Outcome(failure=failure), executor)
        finally:
            deadline.cancel()
            del self._live[job.run_id]
            live.ended.set()

    def _conclude(self, run_id: str, status: Status, outcome: Outcome, executor: Executor) -> None:
        result = self._redactor.redact(outcome.result) if status == "completed" and outcome.result else None
        failure = outcome.failure and outcome.failure.model_copy(
            update={"message": clip(self._redactor.redact(outcome.failure.message), 2000)}
        )
        with self._store.transaction():
            run = self._records.find(run_id)
            # An answer quoted from memory is in memory already.
            note = _note(run, result) if result and not executor.profile.questions_only else None
            self._records.update(
                run_id,
                status,
                result=result,
                declined=outcome.declined,
                failure=failure,
                usage=outcome.usage or Usage(),
                model=outcome.model or run.model,
                note_id=self._shelf.add(run.workspace_id, [note])[0] if note else None,
            )


def _judge(outcome: Outcome, interruption: Interruption | None, timeout_s: float) -> tuple[Status, Outcome]:
    if interruption is None:
        return "failed" if outcome.failure else "completed", outcome
    if interruption == "timeout":
        message = f"The run was ended after {timeout_s:g} seconds; allow it more with --timeout."
        return "failed", replace(outcome, failure=Failure(kind="timeout", message=message))
    return interruption, replace(outcome, failure=None)


def _note(run: Run, result: str) -> Draft | None:
    answer = without_memories(result).strip()
    if not answer:
        return None
    return Draft(
        f"Task: {one_line(run.task, 200)}\nResult: {clip(answer, MAX_NOTE_CHARS)}",
        kind="result",
        origin="run",
        source=f"{run.executor_id} run {run.id[:8]}",
        sensitivity=run.sensitivity,
        personal=run.personal,
        session_id=run.session_id,
    )
