"""Runs commands inside the sidecar on behalf of `waggle.__main__`, which then need not load them.

They go through the sidecar's API with the caller's environment, so an agent's shell gets what it would get anyway.
"""

import contextlib
import hmac
import io
import logging
import os
import socket
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import click

from waggle import __version__
from waggle.cli import main
from waggle.client.launcher import find, owner_token, was_reinstalled
from waggle.client.shell import Guest, guest
from waggle.errors import OWN_FAULT, WaggleError
from waggle.settings import Home
from waggle.sidecar.sockets import listen_in_home

MAX_REQUEST_BYTES = 4 * 2**20
READ_S = 5
TAKEN = b"+"

log = logging.getLogger(__name__)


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
    """A command that is not taken is run by its caller."""
    with connection, contextlib.suppress(OSError, ValueError, WaggleError):
        connection.settimeout(READ_S)
        with connection.makefile("rb") as request:
            fields = os.fsdecode(request.read(MAX_REQUEST_BYTES)).split("\0")
        version, token, folder, parent, out_is_tty, err_is_tty, count, *rest = fields
        args, env = rest[: int(count)], dict(variable.partition("=")[::2] for variable in rest[int(count) :])
        is_owner = hmac.compare_digest(token.encode(), owner_token(home).encode())
        sidecar = find(home) if version == __version__ and not was_reinstalled(home) else None
        if not is_owner or not sidecar or env.get("WAGGLE_SIDECAR_URL") or "TZ" in env:
            return
        time.tzset()  # The machine may have travelled.
        connection.sendall(TAKEN)
        guest.set(visitor := Guest(home, sidecar, env, Path(folder), int(parent), io.StringIO(), io.StringIO()))
        status = _run(args, visitor)
        streams = (visitor.stdout.getvalue(), out_is_tty), (visitor.stderr.getvalue(), err_is_tty)
        out, err = ((text if is_tty else click.unstyle(text)).replace("\0", "") for text, is_tty in streams)
        connection.settimeout(None)
        connection.sendall(f"{out}\0{err}\0{status}\0".encode(errors="replace"))


def _run(args: list[str], visitor: Guest) -> int:
    try:
        main.main(args, "waggle", standalone_mode=False)
    except click.ClickException as error:
        error.show(visitor.stderr)
        return error.exit_code
    except SystemExit as ending:
        return int(bool(ending.code))
    except Exception:
        log.exception("A command failed")
        click.ClickException(OWN_FAULT).show(visitor.stderr)
        return 1
    return 0
