"""What routing has learned, and how it came to a decision. Both draw on every workspace, so neither is for agents."""

from typing import Annotated

from fastapi import APIRouter, Query

from waggle.dispatch.stats import Stats, gather
from waggle.routing.decisions import Replay
from waggle.routing.router import Decision
from waggle.sidecar.context import Wired

router = APIRouter(tags=["learning"])


class Why(Replay):
    today: Decision
    """For the same task and executors, with today's results and rules."""
    executor_id: str | None = None
    """When a run was asked about: who took it, which need not be whom the decision selected."""


@router.get("/api/stats")
def show_stats(
    services: Wired,
    workspace_id: Annotated[str | None, Query(alias="workspaceId")] = None,
    days: Annotated[int | None, Query(ge=1)] = None,
) -> Stats:
    """Of every workspace and all time, unless it is narrowed."""
    workspace_id = services.memory.workspaces.get(workspace_id).id if workspace_id else None
    return gather(services.records.outcomes, workspace_id, days)


@router.get("/api/route-proposals/{proposal_id}/why")
def explain_decision(proposal_id: str, services: Wired) -> Why:
    """Makes the decision again from the inputs that were stored with it."""
    replay = services.plans.decisions.replay(proposal_id)
    return Why(**dict(replay), today=services.planner.reconsider(replay.inputs))


@router.get("/api/runs/{run_id}/why")
def explain_run(run_id: str, services: Wired) -> Why:
    run = services.records.find(run_id)
    return explain_decision(run.route_decision_id, services).model_copy(update={"executor_id": run.executor_id})
