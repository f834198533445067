"""What a tool's hooks report, in the same words for every tool."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from waggle.executor import Env, Failure
from waggle.tools.routes import Address

Payload = dict[str, Any]
EventType = Literal[
    "session-start", "session-end", "user-prompt-submit", "pre-compact", "stop", "pre-tool-use", "post-tool-use"
]


@dataclass(frozen=True, slots=True)
class Todo:
    """An item of the agent's own to-do list. In a change to one, what stays as it was is empty."""

    id: str
    text: str
    status: str
    """`pending`, `in_progress`, `completed` or `cancelled`."""


@dataclass(frozen=True, slots=True)
class HookEvent:
    type: EventType
    session_id: str
    cwd: Path | None
    """The project's folder, which need not be the hook's own. None if the session has no project."""
    text: str = ""
    """What the person typed, what the agent answered, or a tool's command or path. Never a tool's output."""
    step_id: str | None = None
    """The tool's own id for the turn or tool call. Two reports of one event have the same."""
    tool_name: str | None = None
    takes_context: bool = False
    """Whether what the hook prints in reply reaches the model."""
    opens_context: bool = False
    """This is the first chance to speak to a new or just compacted context, which knows no standing notes."""
    limit: Failure | None = None
    """A rate limit or quota that ended the turn."""
    output: str | None = field(default=None, compare=False)
    """What a tool call printed. It has not been redacted."""
    failed: bool | None = field(default=None, compare=False)
    """Whether a tool call failed, if the tool says."""
    writes: bool = field(default=False, compare=False)
    """The tool call changes the files that `text` names."""
    todos: tuple[Todo, ...] | None = None
    """The agent's to-do list, as a tool call sets it."""
    amends_todos: bool = False
    """`todos` has only the items that are new or changed."""
    plan: str | None = None
    """A plan that the agent put to the person."""


class Dialect(Protocol):
    """How one tool speaks to its hooks. Every method is on the hook's clock, so none may start a process."""

    @property
    def max_context_chars(self) -> int: ...

    def claims(self, payload: Payload) -> bool:
        """Whether this tool sent `payload`, even through a hook that was installed for another."""

    def parse(self, payload: Payload, env: Env) -> HookEvent | None:
        """None for an event of no interest, or a payload of the wrong shape. Never raises."""

    def address(self, payload: Payload, env: Env) -> Address:
        """Where the session's model requests go. With an empty payload: by the environment and settings alone."""

    def reply(self, event: HookEvent, context: str) -> bytes:
        """What the hook prints to put `context` before the model."""
