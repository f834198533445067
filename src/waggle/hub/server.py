"""Runs a hub. It speaks plain HTTP, and leaves TLS to a proxy."""

import asyncio
import contextlib
import logging
import os
import resource
import socket
import sys
from datetime import timedelta

import psycopg
import uvicorn
import uvloop
from fastapi import APIRouter, Request, Response

from waggle import __version__
from waggle.errors import Conflict, Unavailable
from waggle.hub import budgets, changes, governance, people, queue, stream
from waggle.hub.context import Stored
from waggle.hub.database import Database, migrate
from waggle.hub.tails import Tails
from waggle.sidecar.api import Api
from waggle.sidecar.connections import BoundedConnection
from waggle.sidecar.explanations import explain
from waggle.signals.log import RETENTION
from waggle.store import to_micros
from waggle.wire import now
from waggle.workflows import deadlines

MAX_BODY_BYTES = 8 * 2**20
TIDY_EVERY_S = 60
BACKLOG = 4096
IDLE_CONNECTION_S = 75
"""Longer than a proxy keeps one, so that it is never the hub that closes a connection about to be used."""

log = logging.getLogger(__name__)
router = APIRouter()


@router.get("/health")
async def health(db: Stored) -> dict[str, bool]:
    return {"ok": await db.value("SELECT true")}


def serve(url: str, host: str, port: int, lease: timedelta) -> None:
    """Returns after SIGTERM or Ctrl-C."""
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    migrate(url)
    with contextlib.suppress(ValueError):  # Every machine holds a connection open.
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        raise Conflict(
            f"Cannot listen on {host}:{port} ({os.strerror(abs(error.errno or 0))}); choose another."
        ) from None
    deadlines.start(url, lambda *deadline: queue.enforce_deadline(url, *deadline))
    uvloop.run(_serve(Database(url), listener, lease))


async def _serve(db: Database, listener: socket.socket, lease: timedelta) -> None:
    api = Api("Waggle hub", MAX_BODY_BYTES)
    api.add_exception_handler(psycopg.OperationalError, _database_is_away)
    tails = Tails(db)
    api.state.db, api.state.tails, api.state.lease = db, tails, lease
    api.include_router(router)
    for module in (people, governance, changes, stream, budgets, queue):
        api.include_router(module.router, prefix="/v1")
    config = uvicorn.Config(
        api,
        http=BoundedConnection,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=IDLE_CONNECTION_S,
        timeout_graceful_shutdown=1,
    )
    async with db.pool, asyncio.TaskGroup() as group:
        chores = [group.create_task(chore) for chore in (tails.listen(), tails.deal(), _keep_tidy(db))]
        host, port, *_ = listener.getsockname()
        print(f"Waggle hub {__version__} is listening on {host}:{port}", file=sys.stderr, flush=True)
        await uvicorn.Server(config).serve([listener])
        for chore in chores:
            chore.cancel()


async def _keep_tidy(db: Database) -> None:
    while True:
        await asyncio.sleep(TIDY_EVERY_S)
        try:
            await db.rows(
                "WITH gone AS (DELETE FROM entries WHERE type IN ('signal', 'task') AND seq < %s RETURNING team_id, id)"
                " DELETE FROM tasks USING gone WHERE (tasks.team_id, tasks.id) = (gone.team_id, substr(gone.id, 6))",
                to_micros(now() - RETENTION),
            )
            await asyncio.to_thread(deadlines.tidy)
        except Exception:  # The next round does it instead.
            log.exception("Old entries could not be cleared away")


async def _database_is_away(_: Request, error: Exception) -> Response:
    log.warning("The database did not answer: %s", error)
    return explain(Unavailable("The hub cannot reach its database; try again in a moment."))
