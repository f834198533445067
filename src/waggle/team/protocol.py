"""What sidecars and hubs say to each other."""

import json
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, StringConstraints

from waggle.executor import Access
from waggle.memory.frames import Kind
from waggle.signals.protocol import Subtype
from waggle.wire import Model, Moment

MAX_TEXT_CHARS = 10_000
"""The gate's limit, with room for what masking adds."""
MAX_CONTENT_CHARS = 16_000
MAX_CHANGES = 200
MAX_REPOSITORIES = 1000


def _has_words(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text.replace("\0", "\ufffd")  # PostgreSQL's text cannot hold it.


def _is_small(content: dict[str, Any]) -> dict[str, Any]:
    if len(json.dumps(content, ensure_ascii=False, allow_nan=False)) > MAX_CONTENT_CHARS:
        raise ValueError(f"it is over {MAX_CONTENT_CHARS:,} characters")
    return content


Role = Literal["admin", "member", "viewer"]
Handle = Annotated[
    str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=64, pattern=r"^[\p{L}\p{N}][\w.@+-]*$")
]
"""The name of a team or a member."""
Id = Annotated[str, Field(pattern=r"^[0-9a-f-]{16,36}$")]
Label = Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,300}$")]
Text = Annotated[str, Field(max_length=MAX_TEXT_CHARS), AfterValidator(_has_words)]
Usd = Annotated[float, Field(ge=0, le=1e9)]
Shareable = Literal["normal", "confidential"]
Why = Literal["unshared", "restricted", "superseded", "forgotten"]
Ending = Literal["completed", "failed", "cancelled", "interrupted"]


class InRepository(Model):
    id: Id
    repository: Label


class Note(InRepository):
    type: Literal["note"] = "note"
    kind: Kind
    content: Text
    sensitivity: Shareable
    created_at: Moment
    supersedes: Id | None = None


class SharedSkill(InRepository):
    type: Literal["skill"] = "skill"
    name: Label
    text: Text
    sensitivity: Shareable


class Withdrawal(InRepository):
    """It takes the place of a note or a skill, whose text the hub then no longer has."""

    type: Literal["withdrawal"] = "withdrawal"
    why: Why


class Addressee(Model):
    member: Handle
    tool: Label | None = None
    reason: str = Field(default="", max_length=1000)


class Signal(InRepository):
    type: Literal["signal"] = "signal"
    subtype: Subtype
    content: Annotated[dict[str, Any], AfterValidator(_is_small)]
    sender_id: Label
    reference_id: Label | None = None
    to: list[Addressee] = Field(default=[], max_length=100)
    """Empty for everyone."""
    sensitivity: Shareable


class NewTask(InRepository):
    type: Literal["new-task"] = "new-task"
    prompt: Text
    executor_id: Label | None = None
    access: Access = "read-only"


class Cancellation(InRepository):
    """It takes the place of a task in the outbox, which the hub may or may not have already."""

    type: Literal["cancellation"] = "cancellation"


class Task(InRepository):
    type: Literal["task"] = "task"
    author: str
    prompt: str
    executor_id: str | None
    access: Access
    status: Literal["unsent", "queued", "claimed", "running"] | Ending
    attempt: int = 0
    runner: str | None = None
    result: str | None = None
    """The answer, or why there is none."""
    created_at: datetime


class Charge(Model):
    """Before a run, what to set aside for it; after it, what it is estimated to have cost."""

    type: Literal["charge"] = "charge"
    id: Id
    """The run's."""
    usd: Usd | None
    """None for the amount that the team sets aside for a run."""
    ran: bool = True
    task_id: Id | None = None
    """A queued task is charged to whoever asked for it."""


class Sent(InRepository):
    """A receipt, less its text."""

    type: Literal["receipt"] = "receipt"
    number: int = Field(ge=1, lt=2**63)
    """Counts the receipts that this machine has handed in, so that a gap shows."""
    destination: Label
    path: Label
    frame_ids: list[Label] = Field(max_length=5000)
    sensitivity: Label
    hash: Label
    at: Moment
    run_id: Label | None
    link: Label


Change = Annotated[
    Note | SharedSkill | Withdrawal | Signal | NewTask | Cancellation | Charge | Sent, Field(discriminator="type")
]


class Changes(Model):
    """Sending one twice does no harm."""

    changes: list[Annotated[Change | dict[str, Any], Field(union_mode="left_to_right")]] = Field(max_length=MAX_CHANGES)
    """One that cannot be read is refused by itself, so that it does not hold up the rest for ever."""


class Refusals(Model):
    refused: dict[int, str]
    """By position. The other changes are stored."""


class Entry(Model):
    seq: int
    author: str
    machine_id: str | None
    item: Annotated[Note | SharedSkill | Withdrawal | Signal | Task, Field(discriminator="type")]


class Page(Model):
    """All that a machine is to see of the team's log since the page before."""

    up_to: int
    entries: list[Entry]


class Following(Model):
    repositories: list[Label] = Field(max_length=MAX_REPOSITORIES)
    after: int = Field(ge=0, lt=2**63)


class Standing(Model):
    """Who a machine is to its team, and what holds for it."""

    team_id: str
    team: str
    member: str
    role: Role
    machine_id: str
    repositories: dict[str, str]
    """Each with a mark that is new every time that it is added."""
    restored_at: datetime | None
    """When the hub's database was last restored from a backup."""
    policy: dict[str, Any]
    """Parsed only where it is applied, so that a rule which this Waggle cannot read denies."""
    budgeted: bool


class Joining(Model):
    code: Label
    machine: Label


class Joined(Model):
    token: str
    standing: Standing


class Offer(Model):
    repository: Label
    writes: bool
    executor_ids: list[Label] = Field(max_length=200)


class Held(Model):
    id: Id
    attempt: int = Field(ge=1, lt=2**31)
    status: Literal["running"] | Ending = "running"
    result: Text | None = None


class Presence(Model):
    """A runner's word on the tasks that it has, and on those that it would take."""

    holding: list[Held] = Field(max_length=100)
    offers: list[Offer] = Field(max_length=MAX_REPOSITORIES)


class Orders(Model):
    stop: list[str]
    """The held tasks that are no longer this runner's."""
    task: Task | None = None
    author_role: Role | None = None
    lease_seconds: float
