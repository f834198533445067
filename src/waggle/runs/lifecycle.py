"""What a run is, and the states that it passes through."""

from datetime import datetime
from typing import Literal

from waggle.executor import Access, AuthClass, Category, Failure, Usage
from waggle.memory.frames import Sensitivity
from waggle.wire import Model

Status = Literal["queued", "running", "completed", "failed", "cancelled", "interrupted"]

TRANSITIONS: dict[Status, frozenset[Status]] = {
    "queued": frozenset({"running", "failed", "cancelled", "interrupted"}),
    "running": frozenset({"completed", "failed", "cancelled", "interrupted"}),
    "completed": frozenset(),
    "failed": frozenset(),
    "cancelled": frozenset(),
    "interrupted": frozenset(),
}


class Run(Model):
    id: str
    workspace_id: str
    status: Status = "queued"
    task: str
    category: Category
    executor_id: str
    route_decision_id: str
    brief_hash: str
    frame_ids: list[str]
    destination: str
    sensitivity: Sensitivity
    """The strictest among its inputs. Its result inherits it, and `personal` too."""
    personal: bool
    access: Access
    auth_class: AuthClass
    tool_version: str | None
    model: str | None = None
    """The model that the tool says it used, which need not be the one asked for."""
    session_id: str | None = None
    result: str | None = None
    declined: bool = False
    note_id: str | None = None
    """The frame that its result became."""
    failure: Failure | None = None
    verification: Literal["passed", "failed", "none"] = "none"
    usage: Usage = Usage()
    created_at: datetime
    ended_at: datetime | None = None

    @property
    def ended(self) -> bool:
        return not TRANSITIONS[self.status]


def advance(run: Run, status: Status, now: datetime) -> Run:
    """The only way that a run changes state."""
    if status not in TRANSITIONS[run.status]:
        raise ValueError(f"run {run.id} cannot go from {run.status} to {status}")
    return run.model_copy(update={"status": status, "ended_at": None if TRANSITIONS[status] else now})
