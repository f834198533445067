"""A run's log: redacted, and bounded however much the tool prints."""

import contextlib
import sqlite3
import threading

from waggle.executor import Event, Notice, Question, Started
from waggle.runs.lifecycle import Run
from waggle.runs.records import Records
from waggle.scan.secrets import Redactor
from waggle.wire import clip

MAX_EVENT_CHARS = 16_000
MAX_LOG_CHARS = 4_000_000
MAX_EVENTS = 20_000


class RunLog:
    def __init__(self, records: Records, redactor: Redactor, run: Run) -> None:
        self._records = records
        self._redactor = redactor
        self._run = run
        self._count = 0
        self._chars = 0
        self._full = False
        self._turn = threading.Lock()

    def write(self, event: Event) -> None:
        """A log that cannot be written, on a full disk say, is no reason to end the run."""
        with self._turn, contextlib.suppress(sqlite3.OperationalError):
            if isinstance(event, Started):
                self._records.update(self._run.id, session_id=event.session_id, model=event.model)
            if not self._full or isinstance(event, Question):
                self._append(event)

    def _append(self, event: Event) -> None:
        if not isinstance(event, Started):
            event = event.model_copy(update={"text": shown(self._redactor, event.text)})
            self._chars += len(event.text)
        self._count += 1
        if not isinstance(event, Question) and (self._chars > MAX_LOG_CHARS or self._count >= MAX_EVENTS):
            self._full = True
            event = Notice(text="The log is full. The run goes on, and its result will be kept.")
        self._records.add_event(self._run, self._count, event)


def shown(redactor: Redactor, text: str) -> str:
    # Redacted before the final cut, which could leave half a secret that no rule knows.
    return clip(redactor.redact(text[: 2 * MAX_EVENT_CHARS]), MAX_EVENT_CHARS)
