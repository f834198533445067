"""What a rule is. Pure."""

from datetime import datetime
from typing import get_args
from zoneinfo import ZoneInfo

from pydantic import Field

from waggle.executor import Access, Category
from waggle.wire import Model

CATEGORIES: tuple[Category, ...] = get_args(Category)


class Scope(Model):
    """What the user chooses of a rule, but for its executors."""

    workspace_id: str
    categories: list[Category] = Field(min_length=1, max_length=100)
    access: Access = "read-only"
    """The most that a task may have."""
    daily_cap: int = Field(ge=1, le=1000)
    delegations: bool = False
    """Whether it also takes the tasks of agents and scripts."""
    max_depth: int = Field(default=3, ge=1, le=10)
    """How many runs in a row may each have asked for the next."""


class Grant(Model):
    """An executor on the billing route and at the destination that the user was shown."""

    id: str
    name: str
    destination: str
    cost_line: str
    billing: tuple[str | None, ...]


class Rule(Scope):
    id: str
    executors: list[Grant]
    zone: str
    """Where its day begins. It is fixed, so a sidecar that is started in another zone begins no new day."""
    created_at: datetime

    @property
    def label(self) -> str:
        return f"Rule {self.id[:8]}"

    @property
    def takes_any_category(self) -> bool:
        return set(self.categories) == set(CATEGORIES)

    def allows(self, access: Access) -> bool:
        return access in ("read-only", self.access)

    def grant(self, executor_id: str) -> Grant | None:
        return next((each for each in self.executors if each.id == executor_id), None)

    def day(self, moment: datetime) -> str:
        return moment.astimezone(ZoneInfo(self.zone)).date().isoformat()

    def in_words(self) -> str:
        work = "any kind of" if self.takes_any_category else _either(list(self.categories))
        executors = _either([each.name for each in self.executors])
        access = "read-only" if self.access == "read-only" else "writing in a worktree if asked to"
        askers = "you, your schedules, and any agent or script" if self.delegations else "you and your schedules"
        times = "once" if self.daily_cap == 1 else f"{self.daily_cap:,} times"
        return f"Runs {work} work on {executors}, {access}, for {askers}, at most {times} a day."


def _either(words: list[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} or {last}" if others else last
