"""The part of a run that exists only while the sidecar does: its clock, its open questions and its stop flag."""

import contextlib
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from typing import Literal

from waggle.config import Runs
from waggle.errors import Conflict
from waggle.executor import Event, Notice, Question, Started
from waggle.runs.approvals import Approval, Approvals
from waggle.runs.lifecycle import Run, Status
from waggle.runs.log import RunLog, shown
from waggle.runs.records import Records
from waggle.scan.secrets import Redactor
from waggle.wire import new_id, now

TICK_S = 0.25
WARN_SHARE = 0.2

Interruption = Literal["cancelled", "interrupted", "timeout", "stalled"]


@dataclass
class Live:
    """It is the `Control` that an executor is given."""

    run: Run
    limits: Runs
    records: Records
    approvals: Approvals
    redactor: Redactor
    notify: Callable[[str, str], None]
    stop: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)
    interruption: Interruption | None = None
    session_id: str | None = None

    def __post_init__(self) -> None:
        self._log = RunLog(self.records, self.redactor, self.run)
        self._questions: dict[str, Approval] = {}
        self._turn = threading.RLock()
        self._worked_s = self._silent_s = 0.0

    @property
    def timeout_s(self) -> float:
        return self.run.conditions.timeout_seconds or self.limits.timeout_seconds

    def interrupt(self, why: Interruption) -> None:
        self.interruption = self.interruption or why
        self.stop.set()

    def emit(self, event: Event) -> None:
        if isinstance(event, Started):
            self.session_id = event.session_id
        if not isinstance(event, Notice):  # A tool that keeps retrying is not getting anywhere.
            self.pulse()
        self._log.write(event)

    def pulse(self) -> None:
        self._silent_s = 0

    def ask(self, question: Question, answered: Callable[[bool], None]) -> None:
        denies = self.limits.unanswered_approvals == "deny"
        approval = Approval(
            id=new_id(),
            run_id=self.run.id,
            workspace_id=self.run.workspace_id,
            executor_id=self.run.executor_id,
            name=question.name,
            text=shown(self.redactor, question.text),
            asked_at=now(),
            denied_at=now() + timedelta(seconds=min(self.limits.approval_seconds, 1e9)) if denies else None,
        )
        with self._turn:
            self.withdraw(question.id)
            if not self._questions:
                self._move_to("waiting_for_approval")
            self._questions[question.id] = approval
            self.approvals.open(approval, partial(self._settle, question, answered))
            self.emit(question.model_copy(update={"id": approval.id}))
        self.notify(f"{self.run.executor_id} asks for approval", f"{approval.name}: {approval.text}")

    def withdraw(self, question_id: str) -> bool:
        with self._turn:
            if approval := self._questions.pop(question_id, None):
                self.approvals.drop(approval.id)
                if not self._questions:
                    self._move_to("running")
        return approval is not None

    @contextlib.contextmanager
    def watched(self, *, for_stalls: bool) -> Iterator[None]:
        """Keep the run's clock while it works. It stands still while a question waits for the user."""
        done = threading.Event()
        watchdog = threading.Thread(target=self._watch, args=(done, for_stalls), name="watchdog", daemon=True)
        self.pulse()
        watchdog.start()
        try:
            yield
        finally:
            done.set()
            watchdog.join()
            for question_id in list(self._questions):
                self.withdraw(question_id)

    def _watch(self, done: threading.Event, for_stalls: bool) -> None:
        last_s, warn_s = time.monotonic(), self.limits.stall_seconds * WARN_SHARE
        while not done.wait(TICK_S):
            elapsed_s, last_s = time.monotonic() - last_s, time.monotonic()
            if self._questions:
                self._deny_overdue()
                continue
            self._worked_s += elapsed_s
            self._silent_s += elapsed_s if for_stalls else 0
            if self._silent_s - elapsed_s < warn_s <= self._silent_s:
                self.emit(
                    Notice(text=f"No progress for {warn_s:g} s; the run ends at {self.limits.stall_seconds:g} s.")
                )
            if self._worked_s >= self.timeout_s:
                self.interrupt("timeout")
            elif self._silent_s >= self.limits.stall_seconds:
                self.interrupt("stalled")

    def _deny_overdue(self) -> None:
        for approval in list(self._questions.values()):
            if approval.denied_at and approval.denied_at <= now():
                with contextlib.suppress(Conflict):  # The user got there first.
                    self.approvals.answer(approval.id, allow=False, by="default, as nobody answered")

    def _settle(self, question: Question, answered: Callable[[bool], None], allowed: bool, by: str) -> None:
        with self._turn:
            if not self.withdraw(question.id) or self.stop.is_set():
                raise Conflict("That question is no longer open; `waggle approvals` lists those that are.")
            self.emit(Notice(text=f"{question.name} was {'allowed' if allowed else 'denied'} by {by}."))
            self.pulse()
            answered(allowed)

    def _move_to(self, status: Status) -> None:
        with contextlib.suppress(sqlite3.OperationalError, ValueError):  # on a full disk, and once it has room again
            self.records.update(self.run.id, status)
