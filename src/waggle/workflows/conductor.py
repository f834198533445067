"""Sees a workflow through: starts each step when it is due, and judges it when its run has ended."""

import contextlib
import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from waggle.errors import Conflict, NotFound, WaggleError
from waggle.executor import Env
from waggle.runs.lifecycle import Run, Starter
from waggle.runs.notifications import notify
from waggle.wire import now
from waggle.workflows.auto.allowance import Allowance
from waggle.workflows.auto.book import OverCap
from waggle.workflows.auto.rule import Rule
from waggle.workflows.auto.switch import Stopped
from waggle.workflows.charter import Order
from waggle.workflows.drafting import Drafting
from waggle.workflows.ledger import Ledger
from waggle.workflows.progress import Cause, Progress, Workflow
from waggle.workflows.upstream import passed_on

MIN_POLL_S, MAX_POLL_S, POLL_SHARE = 0.003, 0.25, 0.01
RETRY_S = 1
_NO_FAULT: dict[type[Exception], Cause] = {Stopped: "cancelled", OverCap: "limit"}
"""Refusals that must not count among the failures that pause a schedule."""

log = logging.getLogger(__name__)


class Suspended(BaseException):
    """The sidecar is stopping. DBOS would record an `Exception` as the workflow's outcome."""


@dataclass(frozen=True)
class Conductor:
    """All that it knows is in the ledger, so any of its turns can be played again after a crash."""

    ledger: Ledger
    drafting: Drafting
    allowance: Allowance
    login_env: Callable[[], Env]
    environments: dict[str, Env] = field(default_factory=dict)
    """By workflow: that of whoever confirmed it. After a restart the login shell's takes its place."""
    cancelled: set[str] = field(default_factory=set)
    """Cuts a wait short. The ledger has the lasting record."""
    stopping: threading.Event = field(default_factory=threading.Event)

    def turn(self, workflow_id: str) -> bool:
        """Do all that can be done now, and wait until a run ends. Returns whether the workflow is over."""
        try:
            workflow = self.ledger.find(workflow_id)
            while (moved := self._move(workflow)) is not None:
                workflow = moved
            if workflow.status == "running":
                self._await_an_ending(workflow)
                return False
            self._tell_desktop(workflow)
        except NotFound:
            pass  # Its workspace was purged.
        except sqlite3.OperationalError:  # A disk that is full now may have room in a minute.
            self._pause(RETRY_S)
            return False
        except Exception as error:  # Whatever went wrong, the workflow must not stay "running".
            log.exception("Workflow %s crashed", workflow_id)
            self.abandon(workflow_id, f"The workflow could not go on ({error}); see the sidecar's log.")
        self.environments.pop(workflow_id, None)
        self.cancelled.discard(workflow_id)
        return True

    def abandon(self, workflow_id: str, reason: str) -> None:
        """Fail the steps of a workflow that cannot be conducted at all."""
        workflow = self.ledger.find(workflow_id)
        for order in (*workflow.having("running"), *workflow.having("pending")):
            self._fail(workflow, order, "refused", reason)
        self.environments.pop(workflow_id, None)

    def _move(self, workflow: Workflow) -> Workflow | None:
        """Change the state of one step, if any can change."""
        self._pause(0)
        for order in workflow.having("running"):
            run = self.ledger.records.find(workflow.steps[order.name].run_ids[-1])
            if workflow.cancelling and not run.ended:
                with contextlib.suppress(Conflict):  # It has just ended by itself.
                    run = self.drafting.proposals.supervisor.cancel(run)
            if run.ended:
                self._pause(0)  # A run that our own stopping has interrupted is left for the next start.
                if workflow.resumes(order, run):
                    return self._launch(workflow, order, run)
                return self.ledger.advance(workflow.id, order, partial(Progress.settled, run=run, now=now()))
        for order in workflow.having("pending"):
            if workflow.cancelling:
                return self._fail(workflow, order, "cancelled", "The workflow was cancelled.")
            if failed := workflow.failed_among(order.depends_on):
                return self._fail(workflow, order, "dependency", f"It depends on {failed}, which failed.")
            if workflow.is_due(order):
                return self._launch(workflow, order)
        return None

    def _launch(self, workflow: Workflow, order: Order, interrupted: Run | None = None) -> Workflow:
        proposals, env = self.drafting.proposals, self._environment(workflow)
        try:
            earlier = {name: self.ledger.runs(workflow, name) for name in (*order.context_from, *order.writers)}
            upstream = passed_on(order, {name: runs[-1] for name, runs in earlier.items() if runs})
            continues = interrupted.id if interrupted else None
            plan, request = self.drafting.replan(workflow.charter, order, env, upstream, continues)
            (rule,) = self.allowance.rules_for([order], workflow.rule_id) if workflow.automatic else [None]
            starter = Starter(kind="auto", id=rule.id) if rule else None
            claim = partial(self._claim, workflow, order, rule)
            proposals.plans.add(plan, request)
            try:
                proposals.confirm(plan.id, env, allow_write=order.writes, started_by=starter, claim=claim)
            except BaseException:
                proposals.plans.reject(plan.id)
                raise
        except sqlite3.OperationalError:
            raise
        except Exception as error:  # Whatever went wrong, the step must not stay pending.
            if not isinstance(error, WaggleError):
                log.exception("A step of workflow %s could not start", workflow.id)
            if self.ledger.find(workflow.id).cancelling:
                return self._fail(workflow, order, "cancelled", "The workflow was cancelled.")
            lead = "It was interrupted, and not resumed." if interrupted else "It was not started."
            cause = _NO_FAULT.get(type(error), "interrupted" if interrupted else "refused")
            return self._fail(workflow, order, cause, f"{lead} {error}")
        return self.ledger.find(workflow.id)

    def _claim(self, workflow: Workflow, order: Order, rule: Rule | None, run: Run) -> None:
        """In the transaction that records the run, which starts only after that: so no step is launched twice."""
        self._pause(0)
        current = self.ledger.find(workflow.id)
        if current.cancelling or current.steps[order.name] != workflow.steps[order.name]:
            raise Conflict("The workflow has moved on.")
        for other in self.ledger.records.unfinished() if run.worktree_id else ():
            if other.worktree_id == run.worktree_id and {other.access, run.access} != {"read-only"}:
                raise Conflict(f"Run {other.id[:8]} is using its worktree; let that end, and run the workflow again.")
        if workflow.automatic:
            self.allowance.claim(rule, run)
        self.ledger.advance(workflow.id, order, partial(Progress.launched, run=run))

    def _fail(self, workflow: Workflow, order: Order, cause: Cause, error: str) -> Workflow:
        error = self.drafting.proposals.redactor.redact(error)
        return self.ledger.advance(workflow.id, order, partial(Progress.failed, cause=cause, error=error, now=now()))

    def _await_an_ending(self, workflow: Workflow) -> None:
        """The longer the runs have taken, the less it matters to notice their end at once."""
        run_ids = [workflow.steps[order.name].run_ids[-1] for order in workflow.having("running")]
        began_s = time.monotonic()
        while not any(not self.ledger.records.exists(each) or self.ledger.records.has_ended(each) for each in run_ids):
            self._pause(min(max((time.monotonic() - began_s) * POLL_SHARE, MIN_POLL_S), MAX_POLL_S))
            if workflow.id in self.cancelled:
                return

    def _tell_desktop(self, workflow: Workflow) -> None:
        with contextlib.suppress(WaggleError):
            if not workflow.watched and workflow.status != "cancelled" and self.drafting.config().runs.notify:
                notify(self._environment(workflow), f"workflow {workflow.status}", workflow.charter.name)

    def _environment(self, workflow: Workflow) -> Env:
        if workflow.id not in self.environments:
            self.environments[workflow.id] = self.login_env()
        return self.environments[workflow.id]

    def _pause(self, seconds: float) -> None:
        if self.stopping.wait(seconds):
            raise Suspended
