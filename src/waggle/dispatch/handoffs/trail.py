"""What is known of some work, in the same words whether a run or a person's session did it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from waggle.dispatch.hooks.commands import Command
from waggle.memory.frames import Frame, Sensitivity
from waggle.tools.hook_events import Todo


@dataclass(frozen=True)
class Said:
    speaker: Literal["user", "agent"]
    text: str
    at: datetime
    is_plan: bool = False


@dataclass
class Trail:
    """Every list is oldest first."""

    sources: list[str] = field(default_factory=list)
    said: list[Said] = field(default_factory=list)
    notes: list[Frame] = field(default_factory=list)
    todos: list[Todo] = field(default_factory=list)
    todos_at: datetime | None = None
    test: Command | None = None
    undoings: list[Command] = field(default_factory=list)
    edits: list[str] = field(default_factory=list)
    """The paths that tool calls wrote to."""
    changes: list[str] | None = None
    """A line for each file that git sees as changed. None where there is no git to ask."""
    acceptance: str | None = None
    ending: str | None = None
    """Why the work stopped."""
    sensitivities: set[Sensitivity] = field(default_factory=set)
    personal: bool = False
    destinations: set[str] = field(default_factory=set)
    """Who took part in it."""
