"""The socket that hooks talk to. It is served by plain threads, so that a busy event loop cannot hold a hook up."""

import contextlib
import logging
import os
import socket
import threading
from collections.abc import Iterator

from waggle.dispatch.hooks.handler import Hooks, read_payload
from waggle.dispatch.hooks.recovery import recover
from waggle.hook import MAX_BYTES
from waggle.settings import Home
from waggle.sidecar.sockets import listen_in_home
from waggle.store import from_micros

THREADS = 4
SPOOL_POLL_S = 1
STORED = b"+"

log = logging.getLogger(__name__)


@contextlib.contextmanager
def serve_hooks(home: Home, hooks: Hooks) -> Iterator[None]:
    home.hooks.mkdir(exist_ok=True)
    recovered, stopping = threading.Event(), threading.Event()

    def keep_recovering() -> None:
        while not stopping.wait(SPOOL_POLL_S if recovered.is_set() else 0):
            recover(home.spool, hooks)
            recovered.set()

    def keep_answering() -> None:
        recovered.wait(5)  # Older events first: "yes, option 2" means nothing before the options.
        while not stopping.is_set():
            with contextlib.suppress(OSError), listener.accept()[0] as connection:
                _answer(connection, hooks)

    with listen_in_home(home.hook_socket) as listener:
        for target in (keep_recovering, *[keep_answering] * THREADS):
            threading.Thread(target=target, name="hooks", daemon=True).start()
        try:
            yield
        finally:
            stopping.set()


def _answer(connection: socket.socket, hooks: Hooks) -> None:
    """With no answer the hook spools its event, so a failure here loses nothing."""
    connection.settimeout(1)
    try:
        with connection.makefile("rb") as request:
            head_size, payload_size = (min(int(size), 2 * MAX_BYTES) for size in request.readline(40).split())
            head, data = request.read(head_size), request.read(payload_size)
        tool_id, at, parent, *variables = os.fsdecode(head).split("\0")
        env = dict(variable.partition("=")[::2] for variable in variables)
        payload = read_payload(data)
        reply = hooks.handle(tool_id, from_micros(int(at)), env, payload, int(parent)) if payload else b""
    except Exception:
        log.exception("A hook event could not be handled")
    else:
        connection.sendall(STORED + reply)
