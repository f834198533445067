"""Reading, following, cancelling and rating runs."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from waggle.errors import Conflict
from waggle.runs.lifecycle import Rating, Run
from waggle.sidecar import sse
from waggle.sidecar.context import Wired
from waggle.wire import Model

router = APIRouter(tags=["runs"])

PAGE = 100


class OneRun(Model):
    run: Run


class Opinion(Model):
    rating: Rating | None


class Runs(Model):
    runs: list[Run]


@router.get("/api/runs")
def list_runs(
    services: Wired,
    workspace_id: Annotated[str | None, Query(alias="workspaceId")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Runs:
    return Runs(runs=services.records.latest(workspace_id, limit))


@router.get("/api/runs/{run_id}")
def show_run(run_id: str, services: Wired) -> OneRun:
    return OneRun(run=services.records.find(run_id))


@router.get("/api/runs/{run_id}/events")
def follow_run(run_id: str, services: Wired, after: sse.LastEventId = None, wait: bool = True) -> StreamingResponse:
    """A `progress` event for each step, then one `end` event with the run. `wait=false` stops at what is there."""
    records = services.records
    run_id, seen = records.find(run_id).id, after or 0

    def read() -> tuple[str, bool]:
        nonlocal seen
        ended = records.has_ended(run_id)  # asked first, so that no event can slip in behind the end
        if events := records.events(run_id, seen, PAGE):
            seen = events[-1][0]
            return "".join(sse.event("progress", json, number) for number, json in events), False
        return (sse.event("end", records.find(run_id).model_dump_json()), True) if ended else ("", not wait)

    return sse.follow(records.bell, read)


@router.post("/api/runs/{run_id}/cancel")
def cancel_run(run_id: str, services: Wired) -> OneRun:
    return OneRun(run=services.supervisor.cancel(services.records.find(run_id)))


@router.post("/api/runs/{run_id}/rating")
def rate_run(run_id: str, opinion: Opinion, services: Wired) -> OneRun:
    run = services.records.find(run_id)
    if not run.ended:
        raise Conflict(f"Run {run.id[:8]} is still under way; rate it once it has ended.")
    return OneRun(run=services.records.update(run.id, rating=opinion.rating))
