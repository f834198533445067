"""Sockets in the home, which only its owner can open."""

import contextlib
import socket
from collections.abc import Iterator
from pathlib import Path

BACKLOG = 256


@contextlib.contextmanager
def listen_in_home(path: Path) -> Iterator[socket.socket]:
    path.unlink(missing_ok=True)
    with contextlib.chdir(path.parent):  # A socket's path must be short, and the home's need not be.
        listener = socket.create_server(path.name, family=socket.AF_UNIX, backlog=BACKLOG)
    path.chmod(0o600)
    try:
        yield listener
    finally:
        path.unlink(missing_ok=True)
