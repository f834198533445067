"""The web page: its shell, its screens and its stream. Templates are loaded when the first screen is asked for."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from waggle.sidecar.context import Wired
from waggle.sidecar.sse import EventStream
from waggle.sidecar.web.changes import changes
from waggle.sidecar.web.files import HEADERS, static_file

router, shared = APIRouter(prefix="/page", include_in_schema=False), APIRouter(include_in_schema=False)


@shared.get("/")
@shared.get("/w/{place:path}")
async def shell() -> Response:
    return static_file("shell.html")


@shared.get("/assets/{name}")
async def asset(name: str) -> Response:
    return static_file(name)


@router.get("/")
def start(services: Wired) -> Response:
    from waggle.sidecar.web.rendering import render_start

    return render_start(services)


@router.get("/w/{workspace_id}/{name}")
def screen(workspace_id: str, name: str, request: Request, services: Wired) -> Response:
    from waggle.sidecar.web.rendering import render_screen

    return render_screen(services, workspace_id, name, dict(request.query_params))


@router.get("/stream")
async def stream(services: Wired) -> StreamingResponse:
    bells = [services.signals.bell, services.records.bell, services.sub_agents.bell, services.plans.bell]
    return EventStream(changes(bells), headers=HEADERS)
