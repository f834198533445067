"""The life of a tick: claimed, checked, started and judged."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from waggle.errors import Conflict, WaggleError
from waggle.executor import Env
from waggle.signals.log import Activity
from waggle.wire import new_id, now
from waggle.workflows.auto.switch import STOPPED
from waggle.workflows.progress import Workflow
from waggle.workflows.schedules.book import KEPT_TICKS, Book
from waggle.workflows.schedules.schedule import Outcome, Schedule, Tick, judge
from waggle.workflows.service import Workflows
from waggle.workflows.timing import MAX_COUNTED, reckon

OVERLAP = "The tick before it was still running."

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ticking:
    book: Book
    workflows: Workflows
    login_env: Callable[[], Env]
    """Asks the shell each time."""

    def recover(self) -> None:
        """A tick that has a workflow ends with it."""
        for schedule_id, tick in self.book.running().items():
            if not tick.workflow_id:
                self._end(self.book.find(schedule_id), tick, "interrupted", "The sidecar stopped before it started.")

    def claim(self, schedule_id: str, awake_since: datetime) -> Tick | None:
        """Move the schedule on and record its ticks, in one transaction: no tick is run twice."""
        with self.book.store.transaction():
            schedule = self.book.find(schedule_id)
            if schedule.next_at is None or schedule.next_at > now():
                return None
            found = reckon(schedule.timing, schedule.next_at, awake_since, now())
            self.book.save(schedule.model_copy(update={"next_at": found.next_at}))
            if found.missed:
                self._record_missed(schedule, found.missed)
            if not found.due and not (found.missed and schedule.catch_up):
                return None
            tick = Tick(id=new_id(), due_at=found.due or now(), trigger="clock" if found.due else "catch-up")
            if schedule.id in self.book.running():
                self.book.add_tick(schedule.id, tick.model_copy(update={"status": "skipped", "reason": OVERLAP}))
                return None
            self.book.add_tick(schedule.id, tick)
        return tick

    def claim_for_user(self, schedule: Schedule) -> Tick:
        with self.book.store.transaction():
            if schedule.id in self.book.running():
                raise Conflict("The schedule is running now; let it end, or use `waggle workflow cancel`.")
            tick = Tick(id=new_id(), due_at=now(), trigger="user")
            self.book.add_tick(schedule.id, tick)
        return tick

    def fire(self, schedule: Schedule, tick: Tick) -> Tick:
        """Start a claimed tick's workflow, unless any of its steps could not run as it was confirmed."""
        env = self.login_env()
        problem, automatic = self._problem(schedule, env), tick.trigger != "user"
        with self.book.store.transaction():
            schedule = self.book.find(schedule.id)
            if schedule.pause_reason and automatic:
                return self.book.update_tick(tick, status="skipped", reason="The schedule was paused.")
            if automatic and (hold := self._hold(schedule)):
                return self._hold_back(schedule, tick, hold)
            if problem:
                return self._end(schedule, tick, "skipped", problem)
            charter = schedule.charter.model_copy(update={"id": tick.id})
            workflow = self.workflows.ledger.add(
                charter, watched=False, schedule_id=schedule.id, automatic=automatic, rule_id=schedule.rule_id
            )
            tick = self.book.update_tick(tick, workflow_id=workflow.id)
        self.workflows.start(workflow, env)
        return tick

    def look_ahead(self, schedule: Schedule) -> None:
        """Warn while there is still time to mend what would get the next tick skipped."""
        if problem := self._problem(schedule, self.login_env(), afresh=True):
            self._report(schedule, "unready", f"is due soon and would be skipped. {problem}", alert=True)

    def settle(self, workflow: Workflow) -> None:
        if workflow.schedule_id and (tick := self.book.running().get(workflow.schedule_id)):
            self._end(self.book.find(workflow.schedule_id), tick, *judge(workflow))

    def _problem(self, schedule: Schedule, env: Env, *, afresh: bool = False) -> str | None:
        charter, drafting = schedule.charter, self.workflows.drafting
        try:
            for executor_id in {order.executor_id for order in charter.orders} if afresh else ():
                drafting.proposals.registry.candidates(env, {}, only=executor_id, afresh=True)
            for order in charter.orders:
                drafting.replan(charter, order, env)
        except Exception as error:  # Whatever went wrong, the tick must not stay "running".
            if not isinstance(error, WaggleError):
                log.exception("Schedule %s could not be checked", schedule.id)
            return drafting.proposals.redactor.redact(str(error) or repr(error))
        return None

    def _hold(self, schedule: Schedule) -> str | None:
        """Why auto mode lets no tick start now."""
        try:
            self.workflows.allowance.rules_for(schedule.charter.orders, schedule.rule_id)
        except Conflict as refusal:
            return str(refusal)
        return None

    def _hold_back(self, schedule: Schedule, tick: Tick, reason: str) -> Tick:
        """The feed is told once of a row of such ticks, and not at all of the user's own stop."""
        others = (each for each in self.book.ticks(schedule.id, KEPT_TICKS) if each.id != tick.id)
        if reason not in (STOPPED, next((each.reason for each in others if each.reason != OVERLAP), None)):
            return self._end(schedule, tick, "skipped", reason)
        return self.book.update_tick(tick, status="skipped", reason=reason)

    def _end(self, schedule: Schedule, tick: Tick, outcome: Outcome, reason: str | None) -> Tick:
        with self.book.store.transaction():
            after = self.book.save(schedule.after(outcome))
            if outcome in ("skipped", "interrupted"):
                self._report(schedule, outcome, f"was {outcome}. {reason}", alert=True)
            if after.pause_reason != schedule.pause_reason:
                remedy = f"`waggle schedule resume {schedule.id[:8]}` starts it again."
                self._report(schedule, "paused", f"is paused. {after.pause_reason} {remedy}", alert=True)
            return self.book.update_tick(tick, status=outcome, reason=reason)

    def _record_missed(self, schedule: Schedule, missed: list[datetime]) -> None:
        reason, count = "The sidecar was not running, or the machine was asleep.", len(missed)
        self.book.add_tick(
            schedule.id, Tick(id=new_id(), due_at=missed[0], status="missed", reason=reason, count=count)
        )
        amount = "a tick" if count == 1 else f"{'at least ' * (count == MAX_COUNTED)}{count:,} ticks"
        self._report(schedule, "missed", f"missed {amount}. {reason}", alert=False)

    def _report(self, schedule: Schedule, kind: str, text: str, *, alert: bool) -> None:
        charter = schedule.charter
        metadata = {"scheduleId": schedule.id, "priority": "critical" if alert else "normal"}
        activity = Activity(f"schedule:{kind}", f"The schedule “{charter.name}” {text}", charter.workspace_id, metadata)
        self.workflows.ledger.signals.report(activity, charter.sensitivity)
