"""Runs the sidecar: one per home, on loopback and on a socket that only its user can open."""

import asyncio
import fcntl
import gc
import json
import logging
import os
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

import uvicorn

from waggle import __version__
from waggle.errors import Conflict
from waggle.settings import DEFAULT_PORT, Home, chosen_port, write_private
from waggle.sidecar import heap
from waggle.sidecar.app import create_app
from waggle.sidecar.express import Lane
from waggle.sidecar.hook_server import serve_hooks
from waggle.sidecar.services import Services

MAX_SOCKET_PATH_BYTES = 100
BACKLOG = 1024


def serve(home: Home, companion: AbstractContextManager[None]) -> None:
    """Returns after SIGTERM or Ctrl-C. `companion` lasts for as long as the sidecar answers."""
    home.create()
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn raises it again once it has stopped
    _claim(home)
    heap.keep_small()
    os.environ.pop("TZ", None)  # Our clock is the machine's, whichever shell or hook has started us.
    time.tzset()
    with ExitStack() as stack:
        tcp = stack.enter_context(_listen_on_loopback())
        port = tcp.getsockname()[1]
        services = Services(home, f"http://127.0.0.1:{port}")
        stack.callback(services.store.checkpoint)
        private = stack.enter_context(_listen_privately(home))
        address = {
            "url": services.url,
            "socket": private.getsockname(),
            "pid": os.getpid(),
            "version": __version__,
            "agentVariables": sorted(services.agent_variables),
        }
        app = create_app(services, port)
        config = uvicorn.Config(
            app,
            loop="uvloop",
            http=Lane(app, services.dispatcher).protocol(),
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        os.chdir("/")  # The folder that we were started from may be deleted or unmounted.
        stack.enter_context(serve_hooks(home, services.hooks))
        stack.enter_context(companion)
        services.warm_up()
        write_private(home.address, json.dumps(address))
        stack.callback(home.address.unlink, missing_ok=True)
        print(f"Waggle {__version__} is listening on {services.url}", file=sys.stderr, flush=True)
        gc.freeze()  # What is loaded by now lives for ever, and need not be walked at every collection.
        gc.enable()
        _Server(config, services).run([tcp, private])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, services: Services) -> None:
        super().__init__(config)
        self._services = services

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._services.wind_down()
        # Runs end first, so that whoever follows one is told how it ended.
        await asyncio.to_thread(self._services.supervisor.shut_down)
        self._services.signals.bell.ring_out()
        await super().shutdown(sockets)


def _claim(home: Home) -> None:
    """Take the home's lock, and hold it until the process is gone and the store's files are closed with it."""
    lock = os.open(home.lock, os.O_WRONLY | os.O_CREAT, 0o600)
    for _ in range(25):  # A command that checks on us holds the lock for an instant.
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            home.address.unlink(missing_ok=True)
            return
        time.sleep(0.02)
    raise Conflict(f"A sidecar is already running for {home.path}; `waggle down` stops it.")


def _listen_on_loopback() -> socket.socket:
    """Another program may have the default port: clients find ours through the home. A chosen port is binding."""
    chosen = chosen_port()
    try:
        return socket.create_server(("127.0.0.1", DEFAULT_PORT if chosen is None else chosen), backlog=BACKLOG)
    except OSError as error:
        if chosen is None:
            return socket.create_server(("127.0.0.1", 0), backlog=BACKLOG)
        cause = os.strerror(error.errno or 0).lower()
        raise Conflict(f"Port {chosen} cannot be used ({cause}); set WAGGLE_PORT to another, or to 0.") from None


@contextmanager
def _listen_privately(home: Home) -> Iterator[socket.socket]:
    with ExitStack() as stack:
        path = home.socket
        if len(os.fsencode(path)) > MAX_SOCKET_PATH_BYTES:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="waggle-", dir="/tmp"))) / path.name
        path.unlink(missing_ok=True)
        listener = stack.enter_context(socket.create_server(str(path), family=socket.AF_UNIX, backlog=BACKLOG))
        stack.callback(path.unlink, missing_ok=True)
        path.chmod(0o600)
        yield listener
