"""Where things stand, for someone who has been away."""

from typing import Annotated

from fastapi import APIRouter, Query

from waggle.runs.lifecycle import Run
from waggle.runs.loose_ends import LooseEnds, successor_of
from waggle.sidecar.context import Wired
from waggle.wire import Model
from waggle.workflows.schedules.schedule import Tick

router = APIRouter(tags=["runs"])


class Mishap(Model):
    """A schedule whose latest tick did not do its work."""

    id: str
    workspace_id: str
    name: str
    tick: Tick


class Overview(Model):
    under_way: list[Run]
    cut_off: list[Run]
    unsettled: list[Run]
    """Their changes are neither applied nor discarded. Those that were cut off are not repeated here."""
    schedules: list[Mishap]


class Sequel(Model):
    continued_by: str | None
    worktree_state: str | None
    """None if it had no worktree."""


@router.get("/api/overview")
def show_overview(services: Wired, workspace_id: Annotated[str | None, Query(alias="workspaceId")] = None) -> Overview:
    """The work that is not over, in one workspace or in all."""
    ends, book = LooseEnds(services.store, services.records, services.worktrees), services.schedules.book
    cut_off = ends.cut_off(workspace_id)
    return Overview(
        under_way=ends.under_way(workspace_id),
        cut_off=cut_off,
        unsettled=[run for run in ends.unsettled(workspace_id) if run not in cut_off],
        schedules=[
            Mishap(id=each.id, workspace_id=each.charter.workspace_id, name=each.charter.name, tick=tick)
            for each in book.of(workspace_id)
            for tick in book.ticks(each.id, 1)
            if tick.status == "failed" or (each.next_at and tick.status not in ("running", "completed", "cancelled"))
        ],
    )


@router.get("/api/runs/{run_id}/sequel")
def show_sequel(run_id: str, services: Wired) -> Sequel:
    """What has become of a run's work since it ended."""
    run = services.records.find(run_id)
    worktree = services.worktrees.find(run.worktree_id) if run.worktree_id else None
    state = worktree.state if worktree and worktree.site.repository else None
    return Sequel(continued_by=successor_of(run, services.store), worktree_state=state)
