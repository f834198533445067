"""Finds the sidecar of a home, starts it and stops it."""

import contextlib
import fcntl
import json
import os
import sys
import time
from collections.abc import Iterator
from typing import Any, TypedDict

from waggle import __version__
from waggle.client import transport
from waggle.errors import Conflict, Unavailable
from waggle.settings import Home

START_S = 120
STOP_S = 15
MAX_LOG_BYTES = 2**20


class Sidecar(TypedDict):
    """What a running sidecar says of itself in `sidecar.json`."""

    url: str
    socket: str
    pid: int
    version: str
    agentVariables: list[str]


def find(home: Home) -> Sidecar | None:
    try:
        sidecar: Sidecar = json.loads(home.address.read_bytes())
    except OSError, ValueError:
        return None
    return sidecar if transport.is_listening(sidecar["socket"]) else None


def owner_token(home: Home) -> str:
    try:
        return home.token.read_text().strip()
    except OSError as error:
        raise Unavailable(f"Cannot read {home.token} ({error.strerror}); restart the sidecar to renew it.") from None


def ensure(home: Home, *, may_start: bool) -> Sidecar:
    """The sidecar, started or brought up to this version if need be. However many commands race, one starts it."""
    sidecar = find(home)
    if sidecar and not (may_start and _is_outdated(home, sidecar)):
        return sidecar
    if not may_start:
        raise Unavailable("The sidecar is not running; `waggle up` starts it.")
    _check_is_wanted(home)
    home.create()
    with turn_to_start(home):
        _check_is_wanted(home)
        home.take_into_use()
        sidecar = find(home)
        if sidecar and _is_outdated(home, sidecar):
            if ask(home, sidecar, "GET", "/api/status")["activeRuns"]:
                return sidecar  # Replacing it would interrupt them; the first command after they end does it.
            stop(home)
            sidecar = None
        return sidecar or _start(home)


@contextlib.contextmanager
def turn_to_start(home: Home) -> Iterator[None]:
    """Meanwhile no other command starts the sidecar."""
    with home.start_lock.open("a") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        yield


def await_start(home: Home) -> None:
    """If a sidecar is on its way up or down, wait until it answers or is gone."""
    deadline_s = time.monotonic() + STOP_S
    while home.lock.exists() and is_locked(home) and not find(home):
        if time.monotonic() > deadline_s:
            raise Unavailable("The sidecar is running but does not answer; `waggle doctor` looks for the cause.")
        time.sleep(0.02)


def stop(home: Home, token: str | None = None) -> bool:
    """Stop the sidecar and wait until it is gone. False if none was running."""
    sidecar = find(home)
    if sidecar is None:
        return False
    with contextlib.suppress(Unavailable):
        ask(home, sidecar, "POST", "/api/shutdown", token)
    deadline_s = time.monotonic() + STOP_S
    while is_locked(home):
        if time.monotonic() > deadline_s:
            raise Conflict(f"The sidecar does not stop; end it with `kill -9 {sidecar['pid']}`, which loses nothing.")
        time.sleep(0.02)
    return True


def ask(home: Home, sidecar: Sidecar, method: str, path: str, token: str | None = None, timeout_s: float = 5) -> Any:
    pieces = transport.request(sidecar["socket"], token or owner_token(home), method, path, None, timeout_s)
    return json.loads(b"".join(pieces))


def _check_is_wanted(home: Home) -> None:
    if home.is_withdrawn:
        raise Unavailable("Waggle has been uninstalled; `waggle up` sets it up again.")


def _is_outdated(home: Home, sidecar: Sidecar) -> bool:
    def numbers(version: str) -> list[int]:
        return [int(part) for part in version.split(".") if part.isdecimal()]

    if sidecar["version"] != __version__:
        return numbers(sidecar["version"]) < numbers(__version__)
    return was_reinstalled(home)


def was_reinstalled(home: Home) -> bool:
    """Since the sidecar started. An install from git can change the code and not the version."""
    try:
        installed_s = os.stat(os.path.join(os.path.dirname(sys.executable), "waggle")).st_mtime
        return home.address.stat().st_mtime < installed_s < time.time()
    except OSError:
        return False


def is_locked(home: Home) -> bool:
    with home.lock.open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _start(home: Home) -> Sidecar:
    import subprocess

    if home.log.exists() and home.log.stat().st_size > MAX_LOG_BYTES:
        home.log.replace(home.log.with_suffix(".log.1"))
    child = None
    deadline_s = time.monotonic() + START_S
    while (sidecar := find(home)) is None:
        if child is None and not is_locked(home):  # else one is on its way up, or down
            with home.log.open("ab") as log:
                child = subprocess.Popen(
                    [sys.executable, "-P", "-m", "waggle", "serve", "--on-demand"],
                    env={**os.environ, "WAGGLE_HOME": str(home.path)},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
        if child and child.poll() is not None and not is_locked(home):
            last_words = home.log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise Unavailable(last_words.removeprefix("Error: ") or f"The sidecar did not start; see {home.log}.")
        if time.monotonic() > deadline_s:
            raise Unavailable(f"The sidecar did not start within {START_S} seconds; see {home.log}.")
        time.sleep(0.02)
    return sidecar
