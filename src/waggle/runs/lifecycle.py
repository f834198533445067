"""What a run is, and the states that it passes through."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from pydantic import computed_field

from waggle.executor import Access, AuthClass, Category, Failure, Usage
from waggle.memory.frames import Sensitivity
from waggle.runs.labels import Label, label_of
from waggle.wire import Model

Status = Literal[
    "waiting_for_limit", "queued", "running", "waiting_for_approval", "completed", "failed", "cancelled", "interrupted"
]

_ENDS_BADLY: frozenset[Status] = frozenset({"failed", "cancelled", "interrupted"})
TRANSITIONS: dict[Status, frozenset[Status]] = {
    "waiting_for_limit": frozenset({"queued", "failed", "cancelled"}),
    "queued": _ENDS_BADLY | {"running"},
    "running": _ENDS_BADLY | {"waiting_for_approval", "completed"},
    "waiting_for_approval": _ENDS_BADLY | {"running"},
    "completed": frozenset(),
    "failed": frozenset(),
    "cancelled": frozenset(),
    "interrupted": frozenset(),
}

Rating = Literal["good", "bad"]
Correction = Literal["retry", "follow_up", "handoff"]


class Conditions(Model):
    """What a run was confirmed under, and a continuation of it keeps."""

    folder: Path
    """Where the task was asked from, in the user's own checkout."""
    private: bool = False
    acceptance: str | None = None
    model: str | None = None
    timeout_seconds: float | None = None
    verify: str | None = None
    retries: int = 0
    tools: tuple[str, ...] | None = None
    max_turns: int | None = None
    use_memory: bool = True
    dropped: frozenset[str] = frozenset()
    """The frames that the user took out. An agent that can search memory does not find them either."""


class Starter(Model):
    """What started a run that no person confirmed."""

    kind: Literal["auto", "queue"]
    id: str
    """Of the rule of auto mode, or of the team's task."""


class Evidence(Model):
    """One run of the verifier."""

    command: str
    passed: bool
    exit_code: int | None
    """None if it was ended before it finished."""
    output: str


class Cost(Model):
    usd: float | None = None
    basis: str = "Not estimated yet."


class Run(Model):
    id: str
    workspace_id: str
    status: Status = "queued"
    task: str
    category: Category
    executor_id: str
    recommended_id: str | None = None
    """The executor that routing advised, or would have if none had been asked for."""
    overridden: bool = False
    """Whether another was chosen instead. Going on with an executor's own run is no such choice."""
    route_decision_id: str
    started_by: Starter | None = None
    continues: str | None = None
    """The run that this one resumes, or was handed."""
    conditions: Conditions
    brief_hash: str
    frame_ids: list[str]
    destination: str
    sensitivity: Sensitivity
    """The strictest among its inputs. Its result inherits it, and `personal` too."""
    personal: bool
    access: Access
    worktree_id: str | None = None
    auth_class: AuthClass
    billing_route: str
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
    evidence: list[Evidence] = []
    rating: Rating | None = None
    """What the user thought of it."""
    fate: Literal["applied", "discarded"] | None = None
    """What the user did with the changes in its worktree, if it was the last to write there."""
    correction: Correction | None = None
    """How the user went on with it, after it had completed or they had stopped it."""
    usage: Usage = Usage()
    cost: Cost = Cost()
    resumes_at: datetime | None = None
    created_at: datetime
    started_at: datetime | None = None
    ended_at: datetime | None = None

    @property
    def team_task_id(self) -> str | None:
        return self.started_by.id if self.started_by and self.started_by.kind == "queue" else None

    @property
    def ended(self) -> bool:
        return not TRANSITIONS[self.status]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def latency_ms(self) -> int | None:
        if not (self.started_at and self.ended_at):
            return None
        return max((self.ended_at - self.started_at) // timedelta(milliseconds=1), 0)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def label(self) -> Label | None:
        return label_of(self)


def advance(run: Run, status: Status, now: datetime) -> Run:
    """The only way that a run changes state."""
    if status not in TRANSITIONS[run.status]:
        raise ValueError(f"run {run.id} cannot go from {run.status} to {status}")
    started_at = run.started_at or (now if status == "running" else None)
    ended_at = None if TRANSITIONS[status] else now
    return run.model_copy(update={"status": status, "started_at": started_at, "ended_at": ended_at})
