"""Home: what needs the person, what is running, and what has happened."""

from contextlib import suppress
from dataclasses import dataclass

from waggle.errors import NotFound
from waggle.runs.approvals import Approval
from waggle.runs.lifecycle import Run
from waggle.sidecar.routes.executors import Inquiry, probe_executors
from waggle.sidecar.web.screens.activity import newest
from waggle.sidecar.web.visit import Context, Visit
from waggle.workflows.auto.service import Explained

SHOWN = 6


@dataclass(frozen=True)
class Needs:
    approvals: list[Approval]
    """Of every workspace, since a run stands still until it has its answer."""
    proposals: list[Explained]
    changes: list[Run]
    notes: int
    conflicts: int

    @property
    def total(self) -> int:
        return len(self.approvals) + len(self.proposals) + len(self.changes) + bool(self.notes) + bool(self.conflicts)


def needs(visit: Visit) -> Needs:
    services, workspace_id = visit.services, visit.workspace.id
    notes = services.store.value(
        "SELECT count(*) FROM frames WHERE NOT reviewed AND workspace_id = ?"
        " AND kind != 'excerpt' AND superseded_by IS NULL",
        workspace_id,
    )
    return Needs(
        services.supervisor.approvals.waiting(),
        services.auto.waiting(workspace_id),
        _unsettled(visit),
        notes,
        len(services.conflicts.open(workspace_id)),
    )


def _unsettled(visit: Visit) -> list[Run]:
    """The last run in each worktree whose work is neither applied nor discarded."""
    services = visit.services
    sql = "SELECT id FROM runs WHERE json_extract(run, '$.worktreeId') = ? ORDER BY seq DESC LIMIT 1"
    sites = [each.site.id for each in services.worktrees.on_disk(visit.workspace.id) if each.state == "open"]
    runs = [services.records.find(run_id) for site in sites if (run_id := services.store.value(sql, site))]
    return [run for run in runs if run.ended]


def _has_automatic_work(visit: Visit) -> bool:
    """In any workspace, since a stop is for them all."""
    services = visit.services
    under_way = any(run.started_by for run in services.records.unfinished())
    return under_way or bool(services.auto.book.of(None) or services.schedules.book.active())


def home(visit: Visit) -> Context:
    services, workspace_id = visit.services, visit.workspace.id
    latest, job = services.records.latest(workspace_id, 3 * SHOWN), None
    if visit.text("import"):
        with suppress(NotFound):  # The sidecar has restarted since.
            job = services.importer.job(visit.text("import"))
    return {
        "running": [run for run in services.records.unfinished() if run.workspace_id == workspace_id],
        "ended": [run for run in latest if run.ended][:SHOWN],
        "unread": newest(visit, SHOWN, unread=True, without=("tool:", "agent:"))[0],
        "first_use": not latest,
        "job": job,
        "auto": services.auto.state(workspace_id),
        "stoppable": _has_automatic_work(visit),
    }


def executors(visit: Visit) -> Context:
    return dict(probe_executors(Inquiry(workspace_id=visit.workspace.id), visit.services))


def history(visit: Visit) -> Context:
    return {"found": visit.services.importer.survey(visit.services.login_env)}
