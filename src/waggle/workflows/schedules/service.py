"""What can be asked of schedules."""

from collections.abc import Callable
from datetime import datetime
from itertools import islice
from typing import Literal

from waggle.dispatch.plan import Plan
from waggle.dispatch.request import Request
from waggle.errors import Conflict
from waggle.executor import Env
from waggle.wire import now, one_line
from waggle.workflows.charter import Charter
from waggle.workflows.drafting import WorkflowProposal
from waggle.workflows.schedules.book import Book
from waggle.workflows.schedules.clock import Clock
from waggle.workflows.schedules.schedule import Schedule, Tick
from waggle.workflows.schedules.ticking import Ticking
from waggle.workflows.service import Workflows
from waggle.workflows.template import STEP_FIELDS, Step, Template
from waggle.workflows.timing import Timing
from waggle.workflows.views import ConfirmedStep, confirmed_step

SHOWN_TICKS = 5


class Calendar(Timing):
    in_plain_words: str
    next_ticks: list[datetime]


class ScheduleProposal(Calendar, WorkflowProposal):
    pass


class ScheduleView(Calendar):
    id: str
    workspace_id: str
    name: str
    status: Literal["active", "paused"]
    pause_reason: str | None
    failures: int
    catch_up: bool
    rule_id: str | None
    steps: list[ConfirmedStep]
    ticks: list[Tick]
    """Past ones, the newest first."""
    created_at: datetime


class Schedules:
    def __init__(self, workflows: Workflows, login_env: Callable[[], Env]) -> None:
        self.book = Book(workflows.ledger.store)
        self._workflows = workflows
        self._ticking = Ticking(self.book, workflows, login_env)
        self._clock = Clock(self._ticking)
        workflows.ledger.on_ended.append(self._ticking.settle)

    def recover(self) -> None:
        self._ticking.recover()
        if self.book.active():
            self._clock.wake()

    def stop(self) -> None:
        self._clock.stop()

    def propose(self, timing: Timing, template: Template | None, common: Request) -> ScheduleProposal:
        """With no template, `common` is the task. It is judged in the environment that its ticks will have."""
        drafting, env = self._workflows.drafting, self._ticking.login_env()
        work = template or _lone_task(common.cleaned(drafting.proposals.redactor))
        charter, proposal = drafting.draft(work, common, env, timing=timing, resumes=template is not None)
        self._workflows.ledger.offer(charter)
        return ScheduleProposal(**dict(proposal), **dict(_calendar(timing, active=True)))

    def offered(self, proposal_id: str) -> Charter:
        return self._workflows.ledger.offered(proposal_id, scheduled=True)

    def foresee(self, charter: Charter) -> tuple[Plan, Request]:
        """The first step, as a tick would plan it now."""
        return self._workflows.drafting.replan(charter, charter.orders[0], self._ticking.login_env())

    def confirm(self, proposal_id: str, *, catch_up: bool, allow_write: bool, rule_id: str | None = None) -> Schedule:
        with self.book.store.transaction():
            charter = self._workflows.ledger.take(proposal_id, scheduled=True, allow_write=allow_write)
            return self._activate(Schedule(charter=charter, catch_up=catch_up, rule_id=rule_id, created_at=now()))

    def pause(self, prefix: str) -> Schedule:
        with self.book.store.transaction():
            schedule = self.book.find(prefix)
            return self.book.save(schedule.paused(schedule.pause_reason or "You paused it."))

    def resume(self, prefix: str) -> Schedule:
        with self.book.store.transaction():
            schedule = self.book.find(prefix)
            return schedule if schedule.next_at else self._activate(schedule)

    def run(self, prefix: str) -> Tick:
        """One tick now, under the same confirmation, even while it is paused."""
        schedule = self.book.find(prefix)
        tick = self._ticking.fire(schedule, self._ticking.claim_for_user(schedule))
        if tick.status == "skipped":
            raise Conflict(f"The schedule cannot run now. {tick.reason}")
        return tick

    def view(self, schedule: Schedule, past_ticks: int) -> ScheduleView:
        return ScheduleView(
            **dict(_calendar(schedule.timing, active=bool(schedule.next_at))),
            id=schedule.id,
            workspace_id=schedule.charter.workspace_id,
            name=schedule.charter.name,
            status="active" if schedule.next_at else "paused",
            pause_reason=schedule.pause_reason,
            failures=schedule.failures,
            catch_up=schedule.catch_up,
            rule_id=schedule.rule_id,
            steps=list(map(confirmed_step, schedule.charter.orders)),
            ticks=self.book.ticks(schedule.id, past_ticks),
            created_at=schedule.created_at,
        )

    def _activate(self, schedule: Schedule) -> Schedule:
        """Ticks that passed while it was paused were not missed."""
        changes = {"next_at": next(schedule.timing.after(now()), None), "pause_reason": None, "failures": 0}
        self.book.store.after_commit(self._clock.wake)
        return self.book.save(schedule.model_copy(update=changes))


def _lone_task(request: Request) -> Template:
    step = Step(name="task", task=request.prompt, **request.model_dump(include=STEP_FIELDS))
    name = one_line("".join(filter(str.isprintable, " ".join(request.prompt[:400].split()))), 80) or "task"
    return Template(name=name, aggregation="last", steps=[step])


def _calendar(timing: Timing, *, active: bool) -> Calendar:
    next_ticks = list(islice(timing.after(now()), SHOWN_TICKS if active else 0))
    return Calendar(**dict(timing), in_plain_words=timing.in_words(), next_ticks=next_ticks)
