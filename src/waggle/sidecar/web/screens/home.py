"""Home: what needs the person, what is running, and what has happened."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from waggle.errors import NotFound
from waggle.runs.approvals import Approval
from waggle.runs.lifecycle import Run
from waggle.sidecar.routes.executors import Inquiry, probe_executors
from waggle.sidecar.routes.overview import show_overview
from waggle.sidecar.web.screens.activity import newest
from waggle.sidecar.web.visit import Context, Visit
from waggle.workflows.auto.service import Explained

SHOWN = 6
MAX_MISSED = 20
TOLD_BY_RUNS = ("tool:", "agent:", "worker:", "workflow:completed")
"""The signals that only repeat what the rows of runs say."""


@dataclass(frozen=True)
class Needs:
    approvals: list[Approval]
    """Of every workspace, since a run stands still until it has its answer."""
    proposals: list[Explained]
    cut_off: list[Run]
    changes: list[Run]
    notes: int
    conflicts: int

    @property
    def total(self) -> int:
        listed = [*self.approvals, *self.proposals, *self.cut_off, *self.changes]
        return len(listed) + bool(self.notes) + bool(self.conflicts)


def needs(visit: Visit) -> Needs:
    services, workspace_id = visit.services, visit.workspace.id
    notes = services.store.value(
        "SELECT count(*) FROM frames WHERE NOT reviewed AND workspace_id = ?"
        " AND kind != 'excerpt' AND superseded_by IS NULL",
        workspace_id,
    )
    overview = show_overview(services, workspace_id)
    return Needs(
        services.supervisor.approvals.waiting(),
        services.auto.waiting(workspace_id),
        overview.cut_off,
        overview.unsettled,
        notes,
        len(services.conflicts.open(workspace_id)),
    )


def _has_automatic_work(visit: Visit) -> bool:
    """In any workspace, since a stop is for them all."""
    services = visit.services
    under_way = any(run.started_by for run in services.records.unfinished())
    return under_way or bool(services.auto.book.of(None) or services.schedules.book.active())


def _end(run: Run) -> datetime:
    return run.ended_at or run.created_at


def home(visit: Visit) -> Context:
    """`left` and `back` bound the person's last absence, in milliseconds. Only the browser knows of it."""
    services, workspace_id = visit.services, visit.workspace.id
    latest, job = services.records.latest(workspace_id, 3 * MAX_MISSED), None
    if visit.text("import"):
        with suppress(NotFound):  # The sidecar has restarted since.
            job = services.importer.job(visit.text("import"))
    ended = sorted((run for run in latest if run.ended), key=_end, reverse=True)
    unread = newest(visit, MAX_MISSED, unread=True, without=TOLD_BY_RUNS)[0]

    def was_missed(moment: datetime) -> bool:
        return visit.number("left") < moment.timestamp() * 1000 <= visit.number("back")

    return {
        "running": [run for run in services.records.unfinished() if run.workspace_id == workspace_id],
        "missed_runs": [run for run in ended if was_missed(_end(run))][:MAX_MISSED],
        "missed_signals": [each for each in unread if was_missed(each.timestamp)],
        "ended": [run for run in ended if not was_missed(_end(run))][:SHOWN],
        "unread": [each for each in unread if not was_missed(each.timestamp)][:SHOWN],
        "last_failure": ended[0].id if ended and ended[0].failure else None,
        "first_use": not latest,
        "job": job,
        "auto": services.auto.state(workspace_id),
        "stoppable": _has_automatic_work(visit),
    }


def executors(visit: Visit) -> Context:
    return dict(probe_executors(Inquiry(workspace_id=visit.workspace.id), visit.services))


def history(visit: Visit) -> Context:
    return {"found": visit.services.importer.survey(visit.services.login_env)}
