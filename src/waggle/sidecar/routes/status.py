"""Whether the sidecar is there, and stopping it."""

import os
import signal

from fastapi import APIRouter

from waggle import __version__
from waggle.sidecar.context import Wired
from waggle.wire import Model

router, shared = APIRouter(tags=["sidecar"]), APIRouter(tags=["sidecar"])


class Indexing(Model):
    pending: int
    problem: str | None


class Status(Model):
    running: bool = True
    url: str
    pid: int
    version: str = __version__
    indexing: Indexing
    active_runs: int
    hooks_paused: bool


@shared.get("/health")
async def health() -> dict[str, bool]:
    return {"ok": True}


@shared.get("/api/status")
def status(services: Wired) -> Status:
    meanings = services.memory.meanings
    indexing = Indexing(pending=meanings.pending() + services.importer.notes.pending(), problem=meanings.problem)
    return Status(
        url=services.url,
        pid=os.getpid(),
        indexing=indexing,
        active_runs=services.supervisor.active,
        hooks_paused=services.home.paused.exists(),
    )


@router.post("/api/shutdown", status_code=202)
async def shut_down() -> dict[str, bool]:
    """Runs that are under way end as `interrupted`."""
    signal.raise_signal(signal.SIGTERM)
    return {"ok": True}
