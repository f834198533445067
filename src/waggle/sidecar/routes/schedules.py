"""Adding, reading, pausing and removing schedules."""

from fastapi import APIRouter
from pydantic import Field

from waggle.errors import BadInput
from waggle.sidecar.context import Wired
from waggle.sidecar.routes.workflows import AskForWorkflow, InWorkspace, OneWorkflow
from waggle.wire import Model
from waggle.workflows.schedules.book import KEPT_TICKS
from waggle.workflows.schedules.schedule import Schedule
from waggle.workflows.schedules.service import SHOWN_TICKS, ScheduleProposal, ScheduleView
from waggle.workflows.template import Names
from waggle.workflows.timing import Timing, zone_of

router = APIRouter(tags=["schedules"])


class AskForSchedule(AskForWorkflow):
    """A `prompt` with the options of a task, or else a workflow."""

    cron: str = Field(max_length=500)
    zone: str | None = Field(default=None, max_length=100)
    """By default the `TZ` of `env`, which is read for nothing else, or else this machine's."""
    tools: Names | None = None
    """As a step names them, since the task becomes one."""


class ScheduleConsent(Model):
    allow_write: bool = False
    catch_up: bool = False


class OneSchedule(Model):
    schedule: ScheduleView


class RuledSchedule(Model):
    schedule: ScheduleView | None = None
    reason: str | None = None
    """Why it needs a person. None too in a workspace that has no rule."""


class Schedules(Model):
    schedules: list[ScheduleView]


@router.post("/api/schedule-proposals")
def propose_schedule(ask: AskForSchedule, services: Wired) -> ScheduleProposal:
    timing = Timing.checked(ask.cron, ask.zone or zone_of(ask.environment(services)))
    is_task = ask.source is None and not ask.template
    if is_task and (ask.inputs or ask.attachment or ask.continues or ask.continues_session):
        raise BadInput("A scheduled task takes no inputs, attachment or earlier run; say all of it in the task.")
    return services.schedules.propose(timing, None if is_task else ask.filled_template(services.home), ask.request())


@router.post("/api/schedule-proposals/{proposal_id}/confirm", status_code=201)
def confirm_schedule(proposal_id: str, consent: ScheduleConsent, services: Wired) -> OneSchedule:
    schedule = services.schedules.confirm(proposal_id, catch_up=consent.catch_up, allow_write=consent.allow_write)
    return show_schedule(schedule.id, services)


@router.post("/api/schedule-proposals/{proposal_id}/auto")
def offer_schedule_to_rules(proposal_id: str, consent: ScheduleConsent, services: Wired) -> RuledSchedule:
    """Add it if it lies within a rule of auto mode. Otherwise the proposal stays open."""
    taken = services.auto.take_schedule(proposal_id, catch_up=consent.catch_up)
    if isinstance(taken, Schedule):
        return RuledSchedule(schedule=services.schedules.view(taken, SHOWN_TICKS))
    return RuledSchedule(reason=taken)


@router.get("/api/schedules")
def list_schedules(services: Wired, workspace_id: InWorkspace = None) -> Schedules:
    schedules = services.schedules
    return Schedules(schedules=[schedules.view(each, SHOWN_TICKS) for each in schedules.book.of(workspace_id)])


@router.get("/api/schedules/{schedule_id}")
def show_schedule(schedule_id: str, services: Wired) -> OneSchedule:
    return OneSchedule(schedule=services.schedules.view(services.schedules.book.find(schedule_id), KEPT_TICKS))


@router.post("/api/schedules/{schedule_id}/pause")
def pause_schedule(schedule_id: str, services: Wired) -> OneSchedule:
    return show_schedule(services.schedules.pause(schedule_id).id, services)


@router.post("/api/schedules/{schedule_id}/resume")
def resume_schedule(schedule_id: str, services: Wired) -> OneSchedule:
    return show_schedule(services.schedules.resume(schedule_id).id, services)


@router.post("/api/schedules/{schedule_id}/run", status_code=202)
def run_schedule(schedule_id: str, services: Wired) -> OneWorkflow:
    ledger = services.workflows.ledger
    return OneWorkflow(workflow=ledger.view(ledger.find(services.schedules.run(schedule_id).id)))


@router.delete("/api/schedules/{schedule_id}")
def remove_schedule(schedule_id: str, services: Wired) -> dict[str, str]:
    """A tick that is running goes on to its end."""
    book = services.schedules.book
    book.remove(removed := book.find(schedule_id).id)
    return {"removed": removed}
