"""The questions that runs are waiting on. They live in memory: a question means nothing once its run is gone."""

import threading
from collections.abc import Callable
from datetime import datetime

from waggle.errors import Conflict
from waggle.wire import Model


class Approval(Model):
    id: str
    run_id: str
    workspace_id: str
    executor_id: str
    name: str
    text: str
    asked_at: datetime
    denied_at: datetime | None
    """When silence will count as a no. None if it is held until someone answers."""


class Approvals:
    def __init__(self) -> None:
        self._open: dict[str, tuple[Approval, Callable[[bool, str], None]]] = {}
        self._turn = threading.Lock()

    def waiting(self) -> list[Approval]:
        with self._turn:
            return [approval for approval, _ in self._open.values()]

    def open(self, approval: Approval, settled: Callable[[bool, str], None]) -> None:
        with self._turn:
            self._open[approval.id] = (approval, settled)

    def answer(self, prefix: str, *, allow: bool, by: str = "the user") -> Approval:
        """Whoever answers first decides."""
        with self._turn:
            matches = [approval_id for approval_id in self._open if prefix and approval_id.startswith(prefix)]
            if len(matches) != 1:
                raise Conflict(f"No single question {prefix!r} is open; `waggle approvals` lists those that are.")
            approval, settled = self._open.pop(matches[0])
        settled(allow, by)
        return approval

    def drop(self, approval_id: str) -> None:
        with self._turn:
            self._open.pop(approval_id, None)
