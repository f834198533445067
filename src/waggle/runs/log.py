"""A run's log: redacted, and bounded however much the tool prints."""

from waggle.executor import Event, Notice, Started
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

    def write(self, event: Event) -> None:
        if self._full:
            return
        if isinstance(event, Started):
            self._records.update(self._run.id, session_id=event.session_id, model=event.model)
        else:
            # Redacted before the final cut, which could leave half a secret that no rule knows.
            text = clip(self._redactor.redact(event.text[: 2 * MAX_EVENT_CHARS]), MAX_EVENT_CHARS)
            event = event.model_copy(update={"text": text})
            self._chars += len(text)
        self._count += 1
        if self._chars > MAX_LOG_CHARS or self._count >= MAX_EVENTS:
            self._full = True
            event = Notice(text="The log is full. The run goes on, and its result will be kept.")
        self._records.add_event(self._run, self._count, event)
