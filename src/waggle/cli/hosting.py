"""Runs commands inside the sidecar on behalf of `waggle.__main__`, which then need not load them.

They go through the sidecar's API with the caller's environment, so an agent's shell gets what it would get anyway.
"""

import contextlib
import hmac
import os
import socket
import threading
from collections.abc import Iterator
from pathlib import Path

import click

from waggle import __version__
from waggle.cli import main
from waggle.client.launcher import owner_token, was_reinstalled
from waggle.client.shell import Guest, guest
from waggle.errors import WaggleError
from waggle.settings import Home
from waggle.sidecar.sockets import listen_in_home

MAX_REQUEST_BYTES = 4 * 2**20
READ_S = 5


@contextlib.contextmanager
def host_commands(home: Home) -> Iterator[None]:
    def keep_accepting() -> None:
        while True:
            with contextlib.suppress(OSError):
                threading.Thread(target=_answer, args=(listener.accept()[0], home), name="command", daemon=True).start()

    with listen_in_home(home.path / "commands.sock") as listener:
        threading.Thread(target=keep_accepting, name="commands", daemon=True).start()
        yield


def _answer(connection: socket.socket, home: Home) -> None:
    """A command that fails gets no answer, and is run again by its caller, who has the terminal to explain it on."""
    with connection, contextlib.suppress(OSError, ValueError, WaggleError, click.ClickException):
        connection.settimeout(READ_S)
        with connection.makefile("rb") as request:
            version, token, folder, parent, tty, count, *rest = os.fsdecode(request.read(MAX_REQUEST_BYTES)).split("\0")
        args, env = rest[: int(count)], dict(variable.partition("=")[::2] for variable in rest[int(count) :])
        is_owner = hmac.compare_digest(token.encode(), owner_token(home).encode())
        if not is_owner or version != __version__ or was_reinstalled(home) or env.get("WAGGLE_SIDECAR_URL"):
            return
        guest.set(visitor := Guest(home, env, Path(folder), int(parent), output=[]))
        main.main(args, "waggle", standalone_mode=False)
        output = "".join(visitor.output)
        if output:
            connection.settimeout(None)
            connection.sendall((output if tty else click.unstyle(output)).encode() + b"\0")
