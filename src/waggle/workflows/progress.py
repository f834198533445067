"""How far a workflow has got, and what follows from that. Pure."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from waggle.runs.lifecycle import Run
from waggle.wire import Model
from waggle.workflows.charter import Charter, Order

Status = Literal["running", "completed", "failed", "cancelled"]
StepStatus = Literal["pending", "running", "done", "failed"]
Cause = Literal["work", "limit", "refused", "interrupted", "cancelled", "dependency"]


class Progress(Model):
    """Of one step. Its result stays with its run, where forgetting finds it."""

    status: StepStatus = "pending"
    run_ids: tuple[str, ...] = ()
    """Two if it was resumed."""
    cause: Cause | None = None
    error: str | None = None
    started_at: datetime | None = None
    completed_at: datetime | None = None

    @property
    def ended(self) -> bool:
        return self.status in ("done", "failed")

    def launched(self, run: Run) -> Progress:
        started_at = self.started_at or run.created_at
        return Progress(status="running", run_ids=(*self.run_ids, run.id), started_at=started_at)

    def failed(self, cause: Cause, error: str, now: datetime) -> Progress:
        return self.model_copy(update={"status": "failed", "cause": cause, "error": error, "completed_at": now})

    def settled(self, run: Run, now: datetime) -> Progress:
        """Once its run has ended."""
        if run.failure:
            limited = run.failure.kind in ("rate_limited", "quota")
            return self.failed("limit" if limited else "work", f"{run.failure.kind}: {run.failure.message}", now)
        if run.status == "cancelled" or run.status == "interrupted":
            return self.failed(run.status, f"Its run was {run.status}.", now)
        if run.verification == "failed":
            return self.failed("work", f"Its verifier failed; `waggle runs show {run.id[:8]}` has the output.", now)
        return self.model_copy(update={"status": "done", "completed_at": now})


class Workflow(Model):
    """One run of a charter, whose id it has."""

    charter: Charter
    steps: dict[str, Progress]
    status: Status = "running"
    cancelling: bool = False
    watched: bool
    """If not, the desktop is told when it ends."""
    schedule_id: str | None = None
    automatic: bool = False
    """The clock started it, so auto mode's stop and caps hold for it."""
    rule_id: str | None = None
    """Of the rule that let its schedule be added, if no person confirmed that."""
    created_at: datetime
    ended_at: datetime | None = None

    @property
    def id(self) -> str:
        return self.charter.id

    def having(self, status: StepStatus) -> list[Order]:
        return [order for order in self.charter.orders if self.steps[order.name].status == status]

    def failed_among(self, names: Iterable[str]) -> str | None:
        return next((name for name in names if self.steps[name].status == "failed"), None)

    def is_due(self, order: Order) -> bool:
        return all(self.steps[name].ended for name in (*order.depends_on, *order.after))

    def resumes(self, order: Order, run: Run) -> bool:
        is_first = len(self.steps[order.name].run_ids) == 1
        return run.status == "interrupted" and is_first and self.charter.resumes and not self.cancelling

    @property
    def verdict(self) -> Status:
        if not all(step.ended for step in self.steps.values()):
            return "running"
        if not self.having("failed"):
            return "completed"
        return "cancelled" if self.cancelling else "failed"
