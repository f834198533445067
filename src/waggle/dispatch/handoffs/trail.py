"""What is known of some work, in the same words whether a run or a person's session did it."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from waggle.memory.frames import Frame, Sensitivity
from waggle.tools.hook_events import Todo


@dataclass(frozen=True)
class Said:
    speaker: Literal["user", "agent"]
    text: str
    at: datetime


@dataclass(frozen=True)
class Command:
    text: str
    at: datetime
    output: str | None = None
    """None if it was not recorded."""
    failed: bool | None = None
    """None if the tool does not say."""


@dataclass
class Trail:
    """Every list is oldest first."""

    source: str = ""
    said: list[Said] = field(default_factory=list)
    notes: list[Frame] = field(default_factory=list)
    todos: list[Todo] = field(default_factory=list)
    todos_at: datetime | None = None
    test: Command | None = None
    undoings: list[Command] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    """The lines that say which files changed."""
    acceptance: str | None = None
    ending: str | None = None
    """Why the work stopped."""
    sensitivities: set[Sensitivity] = field(default_factory=set)
    personal: bool = False


_TAKING_OVER = re.compile(r"Go on with the work of session (\S+), which Waggle hands to you\.")


def taking_over(session_id: str) -> str:
    """The task of whoever is handed a session. A task does not pass the gate, so it quotes nothing."""
    return f"Go on with the work of session {session_id}, which Waggle hands to you."


def session_taken_over(task: str) -> str | None:
    return found[1] if (found := _TAKING_OVER.match(task)) else None
