"""Stopping the sidecar for good. It is the only process that is ever signalled; it ends the others itself."""

import contextlib
import json
import os
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from waggle.client import launcher
from waggle.dispatch.uninstalling.step import Done
from waggle.errors import Conflict, WaggleError
from waggle.settings import Home

LINGER_S = 5
"""Longer than a run's guard takes to end what the run started."""


def is_running(home: Home) -> bool:
    return home.lock.exists() and launcher.is_locked(home)


def under_way(home: Home) -> int:
    with contextlib.suppress(WaggleError):
        if sidecar := launcher.find(home):
            return int(launcher.ask(home, sidecar, "GET", "/api/status")["activeRuns"])
    return 0


def stop_sidecar(home: Home) -> Done:
    launched: dict[int, str] = {}
    with contextlib.suppress(WaggleError):
        launcher.await_start(home)
        if answering := launcher.find(home):
            listed = launcher.ask(home, answering, "GET", "/api/tools/processes")["processes"]
            launched = {each["pid"]: each["toolId"] for each in listed}
    sidecar = _sidecar(home)
    helpers = [child for child in _children(sidecar) if child.pid not in launched]
    with contextlib.suppress(WaggleError):
        launcher.stop(home)
    if sidecar and is_running(home):
        with contextlib.suppress(psutil.Error):
            sidecar.kill()  # What it acknowledged is stored, and the guards end its runs.
    if not _soon(lambda: not is_running(home)):
        raise Conflict(f"It does not stop; end the process that holds {home.lock}, and run this again.")
    _soon(lambda: not any(map(_is_alive, helpers)))
    still_open = ", ".join(f"{tool_id} (pid {pid})" for pid, tool_id in launched.items())
    return Done(note=f"What you launched stays open, as it may hold unsaved work: {still_open}." if launched else None)


def working_in(folder: Path) -> list[int]:
    """Those that still could write there, other than the shell that we were started from."""
    ours = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}

    def found() -> list[int]:
        folders = {each.pid: each.info["cwd"] for each in psutil.process_iter(["cwd"]) if each.pid not in ours}
        return [pid for pid, cwd in folders.items() if cwd and Path(cwd).is_relative_to(folder)]

    return [] if _soon(lambda: not found()) else found()


def _sidecar(home: Home) -> psutil.Process | None:
    """The pid on file counts only if that process has this home's lock open."""
    with contextlib.suppress(OSError, ValueError, KeyError, psutil.Error):
        process = psutil.Process(json.loads(home.address.read_bytes())["pid"])
        if any(file.path == str(home.lock) for file in process.open_files()):
            return process
    return None


def _children(process: psutil.Process | None) -> list[psutil.Process]:
    try:
        return process.children() if process else []
    except psutil.Error:
        return []


def _is_alive(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _soon(check: Callable[[], bool]) -> bool:
    deadline_s = time.monotonic() + LINGER_S
    while not check():
        if time.monotonic() > deadline_s:
            return False
        time.sleep(0.05)
    return True
