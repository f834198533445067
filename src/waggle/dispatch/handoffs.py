"""What the next executor must know of work that another began."""

from dataclasses import dataclass

from waggle.memory import Memory
from waggle.memory.frames import Frame
from waggle.runs.lifecycle import Run
from waggle.runs.records import Records
from waggle.runs.worktrees import Worktrees
from waggle.scan.secrets import Redactor
from waggle.store import Store


@dataclass(frozen=True)
class Handoffs:
    store: Store
    memory: Memory
    records: Records
    worktrees: Worktrees
    redactor: Redactor

    def of_run(self, run: Run) -> list[Frame]:
        """One frame for each part of the handoff, with its heading as `title`. They are not stored."""
        raise NotImplementedError

    def of_session(self, workspace_id: str, session_id: str) -> list[Frame]:
        raise NotImplementedError
