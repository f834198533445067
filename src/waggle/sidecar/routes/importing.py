"""Importing history, documents and exports."""

import json
from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from waggle.dispatch.importing.reports import Finding, Progress
from waggle.errors import BadInput
from waggle.sidecar.context import Wired, WithEnv
from waggle.sidecar.sse import event, follow

router = APIRouter(tags=["memory"])


class ImportRequest(WithEnv):
    path: Path | None = None
    """Without it, every tool's history."""
    workspace_id: str | None = None
    """With a path: where whatever names no project goes."""


@router.post("/api/imports/survey")
def survey(request: WithEnv, services: Wired) -> dict[str, list[Finding]]:
    """What the tools have that is not imported yet. It changes nothing."""
    return {"found": services.importer.survey(request.environment(services))}


@router.post("/api/imports", status_code=202)
def start_import(request: ImportRequest, services: Wired) -> dict[str, str]:
    env, path = request.environment(services), request.path
    if path is None:
        return {"id": services.importer.start(env).id}
    if not path.is_absolute() or "\0" in str(path) or request.workspace_id is None:
        raise BadInput("Give an absolute `path`, and the `workspaceId` that it is imported from.")
    return {"id": services.importer.start(env, path, services.memory.workspaces.get(request.workspace_id).id).id}


@router.get("/api/imports/{import_id}/events")
def follow_import(import_id: str, services: Wired) -> StreamingResponse:
    """`progress` events, and then one `end` with the report or one `error`."""
    job = services.importer.job(import_id)
    told: Progress | None = None

    def read() -> tuple[str, bool]:
        nonlocal told
        if job.report:
            return event("end", job.report.model_dump_json()), True
        if job.error:
            return event("error", json.dumps({"error": job.error})), True
        before, told = told, job.progress
        return "" if told is before else event("progress", told.model_dump_json()), False

    return follow(job.bell, read)
