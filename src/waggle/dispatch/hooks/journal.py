"""What a handoff needs of a session's tool calls, which become no excerpts."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from waggle.dispatch.hooks.commands import Command, is_test, is_undoing, tail
from waggle.scan.secrets import Redactor
from waggle.tools.hook_events import HookEvent, Todo
from waggle.wire import clip, one_line

MAX_LINE_CHARS, MAX_TEXT_CHARS = 260, 2000
MARGIN_CHARS = 8000
"""Read beyond what is kept: a cut before redaction could leave half a secret that no rule knows."""
MAX_TODOS, MAX_EDITS, MAX_UNDOINGS = 40, 40, 5


@dataclass
class Journal:
    """Its text is redacted."""

    todos: list[Todo] = field(default_factory=list)
    todos_at: datetime | None = None
    plan: str | None = None
    plan_at: datetime | None = None
    test: Command | None = None
    undoings: list[Command] = field(default_factory=list)
    edits: list[str] = field(default_factory=list)
    limit: str | None = None
    """The limit that ended the last turn, if one did."""

    def add(self, event: HookEvent, at: datetime, redactor: Redactor) -> None:
        def line(text: str) -> str:
            return one_line(redactor.redact(text[:MARGIN_CHARS]), MAX_LINE_CHARS)

        if event.todos is not None:
            todos = [replace(todo, text=line(todo.text)) for todo in event.todos[:MAX_TODOS]]
            self.todos, self.todos_at = _amended(self.todos, todos) if event.amends_todos else todos, at
        elif event.plan:
            self.plan, self.plan_at = clip(redactor.redact(event.plan[:MARGIN_CHARS]), MAX_TEXT_CHARS), at
        elif event.writes:
            self.edits = list(dict.fromkeys([*self.edits, line(event.text)]))[-MAX_EDITS:]
        elif is_test(event.text) and not (self.test and self.test.at > at):
            output = event.output and tail(redactor.redact(event.output[-MARGIN_CHARS:]), MAX_TEXT_CHARS)
            self.test = Command(line(event.text), at, output, event.failed)
        elif is_undoing(event.text):
            self.undoings = [*self.undoings, Command(line(event.text), at)][-MAX_UNDOINGS:]


def tells_more(event: HookEvent) -> bool:
    """Whether the end of a tool call has something for the journal that its start did not."""
    is_verdict = event.output is not None and is_test(event.text)
    return event.type == "post-tool-use" and bool(is_verdict or event.plan or event.todos)


def _amended(todos: list[Todo], changes: list[Todo]) -> list[Todo]:
    by_id = {todo.id or todo.text: todo for todo in todos}
    for change in changes:
        old = by_id.get(key := change.id or change.text, change)
        by_id[key] = Todo(change.id, change.text or old.text, change.status or old.status or "pending")
    return list(by_id.values())[-MAX_TODOS:]
