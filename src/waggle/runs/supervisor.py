"""Sees every run through to one true final state, and keeps what it found."""

import contextlib
import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from waggle.config import Runs
from waggle.errors import Conflict, NotFound, WaggleError
from waggle.executor import Executor, Failure, Job
from waggle.memory.shelf import Shelf
from waggle.runs.approvals import Approvals
from waggle.runs.conclusion import conclude, labels_from, note_of
from waggle.runs.lifecycle import Run
from waggle.runs.live import Live
from waggle.runs.notifications import notify
from waggle.runs.prices import estimate
from waggle.runs.records import Records
from waggle.runs.slots import Slots
from waggle.runs.work import Work
from waggle.runs.worktrees import Site, Worktrees
from waggle.scan.secrets import Redactor
from waggle.store import Store

END_WAIT_S = 10
SAVE_RETRY_S = 1

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Launch:
    run: Run
    executor: Executor
    job: Job
    site: Site | None
    """Where it writes, if it does."""
    limits: Runs
    unattended: bool
    observe: Callable[[Failure | None], None]
    """Told how the executor fared, unless the run was cut short."""


@dataclass(frozen=True)
class Supervisor:
    store: Store
    records: Records
    shelf: Shelf
    redactor: Redactor
    worktrees: Worktrees
    approvals: Approvals = field(default_factory=Approvals)
    on_ended: list[Callable[[Run], None]] = field(default_factory=list)
    """Told inside the transaction that records a run's end."""
    _slots: Slots = field(default_factory=Slots)
    _live: dict[str, Live] = field(default_factory=dict)

    def recover(self) -> None:
        """Whatever an earlier sidecar left under way has been ended by its guard. A wait for a limit goes on."""
        for run in self.records.unfinished():
            if run.status != "waiting_for_limit":
                self.records.update(run.id, "interrupted")

    @property
    def active(self) -> int:
        return len(self._live)

    def launch(self, launch: Launch) -> None:
        """Record the run in the caller's transaction, and start it only once that has committed."""
        with self.store.transaction():
            self.records.add(launch.run)
            self.store.after_commit(partial(self._start, launch))

    def cancel(self, run: Run) -> Run:
        """Returns once the run's processes are gone."""
        with self.store.transaction():
            if self.records.find(run.id).status == "waiting_for_limit":
                return self.records.update(run.id, "cancelled")
        if live := self._live.get(run.id):
            live.interrupt("cancelled")
            live.ended.wait(END_WAIT_S)
        run = self.records.find(run.id)
        if not live and run.status != "cancelled":
            raise Conflict(f"Run {run.id} has already ended as {run.status}, so there is nothing to cancel.")
        return run

    def shut_down(self) -> None:
        running = list(self._live.values())
        for live in running:
            live.interrupt("interrupted")
        for live in running:
            live.ended.wait(END_WAIT_S)

    def _start(self, launch: Launch) -> None:
        tell = partial(notify, launch.job.env) if launch.limits.notify else lambda *_: None
        live = self._live[launch.run.id] = Live(
            launch.run, launch.limits, self.records, self.approvals, self.redactor, tell
        )
        self._slots.join(launch.run.id)
        threading.Thread(target=self._supervise, args=(launch, live), name=f"run-{launch.run.id}", daemon=True).start()

    def _supervise(self, launch: Launch, live: Live) -> None:
        work = Work(live, launch.executor)
        try:
            with self._slots.turn(live.run.id, launch.limits.at_once, live.stop):
                if not live.stop.is_set():
                    self.records.update(live.run.id, "running")
                    work.do(launch.job, launch.site, self.worktrees)
                if not live.interruption:
                    with contextlib.suppress(sqlite3.OperationalError):
                        launch.observe(work.outcome.failure)
        except Exception as error:  # Whatever went wrong, the run must not stay "running".
            log.exception("Run %s crashed", live.run.id)
            message = (
                str(error)
                if isinstance(error, WaggleError)
                else f"The run could not go on ({error}); see the sidecar's log."
            )
            work.outcome = replace(work.outcome, failure=Failure(kind="crashed", message=message))
        try:
            run = self._save_ending(work)
            if launch.unattended and not live.interruption:
                live.notify(f"{run.executor_id} {'failed' if run.verification == 'failed' else run.status}", run.task)
        finally:
            del self._live[live.run.id]
            live.ended.set()
        with contextlib.suppress(sqlite3.OperationalError, NotFound):  # last, as a first look-up takes a moment
            self.records.update(run.id, cost=estimate(run.model, run.usage))

    def _save_ending(self, work: Work) -> Run:
        """Keeps trying: a disk that is full now may have room in a minute."""
        status, findings = conclude(work, self.redactor)
        run = work.live.run
        if quoted := self.shelf.get(work.outcome.quoted_ids):
            findings |= labels_from(quoted, run)
        # An answer quoted from memory is in memory already.
        note = None if work.executor.profile.questions_only else note_of(run.model_copy(update=findings))
        while True:
            try:
                with self.store.transaction():
                    current = self.records.update(run.id)
                    if current.status == "waiting_for_approval":
                        self.records.update(run.id, "running")
                    if note:
                        note = replace(note, sensitivity=current.sensitivity)
                    note_id = self.shelf.add(run.workspace_id, [note])[0] if note else None
                    ended = self.records.update(run.id, status, **findings, note_id=note_id)
                    for listener in self.on_ended:
                        listener(ended)
                    return ended
            except sqlite3.OperationalError:
                self.records.show_unsaved(run.id, status, **findings)
                work.live.ended.set()
                time.sleep(SAVE_RETRY_S)
