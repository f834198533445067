"""Exporting frames."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from waggle.memory.exporting import Format, export
from waggle.sidecar.context import Wired

router = APIRouter(tags=["memory"])

MEDIA_TYPES = {"jsonl": "application/jsonl", "markdown": "text/markdown"}


@router.get("/api/memory/export")
def export_frames(
    services: Wired,
    workspace_id: Annotated[str | None, Query(alias="workspaceId")] = None,
    form: Annotated[Format, Query(alias="format")] = "jsonl",
) -> StreamingResponse:
    """Without a workspace, all of them."""
    if workspace_id is not None:
        services.memory.workspaces.get(workspace_id)
    pages = export(services.store, services.memory.shelf, workspace_id, form)
    return StreamingResponse(pages, media_type=MEDIA_TYPES[form])
