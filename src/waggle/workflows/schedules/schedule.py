"""What a schedule and its ticks are, and how a tick's workflow is judged. Pure."""

from datetime import datetime
from typing import Literal

from waggle.wire import Model
from waggle.workflows.charter import Charter
from waggle.workflows.progress import Workflow
from waggle.workflows.timing import Timing

MAX_FAILURES = 3

Outcome = Literal["running", "completed", "failed", "limited", "interrupted", "cancelled", "skipped", "missed"]


class Schedule(Model):
    """It has the id of its charter. Each tick runs a copy of that under a new one."""

    charter: Charter
    catch_up: bool
    rule_id: str | None = None
    """Of the rule that let it be added, if no person confirmed it. It fires only while that rule exists."""
    next_at: datetime | None = None
    """None while it is paused."""
    pause_reason: str | None = None
    failures: int = 0
    """In a row."""
    created_at: datetime

    @property
    def id(self) -> str:
        return self.charter.id

    @property
    def timing(self) -> Timing:
        assert self.charter.timing
        return self.charter.timing

    def paused(self, reason: str) -> Schedule:
        return self.model_copy(update={"next_at": None, "pause_reason": reason})

    def after(self, outcome: Outcome) -> Schedule:
        """Only a success ends a row of failures, and only the work's own failure adds to it."""
        failures = 0 if outcome == "completed" else self.failures + (outcome == "failed")
        schedule = self.model_copy(update={"failures": failures})
        if failures >= MAX_FAILURES and self.next_at:
            return schedule.paused(f"It failed {failures} times in a row.")
        return schedule


class Tick(Model):
    id: str
    """Also that of its workflow, if it starts one."""
    due_at: datetime
    trigger: Literal["clock", "catch-up", "user"] = "clock"
    status: Outcome = "running"
    reason: str | None = None
    count: int = 1
    """Ticks that were missed one after another share a record."""
    workflow_id: str | None = None


def judge(workflow: Workflow) -> tuple[Outcome, str | None]:
    if workflow.status != "failed":
        return workflow.status, None
    errors = {step.cause: step.error for step in reversed(workflow.steps.values())}
    if "work" in errors:
        return "failed", errors["work"]
    if "limit" in errors:  # It also gets later steps refused.
        return "limited", errors["limit"]
    if "interrupted" in errors:
        return "interrupted", errors["interrupted"]
    return ("failed", errors["refused"]) if "refused" in errors else ("cancelled", None)
