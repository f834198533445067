"""The tools that Waggle launched. A process is a pid plus a start time, so a reused pid is never signalled."""

import contextlib
import signal
import sqlite3
import sys
import time
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Literal

import psutil
from pydantic import Field

from waggle.errors import BadInput
from waggle.store import Store, from_micros, to_micros
from waggle.wire import Model, now

GRACE_S = 3
KEPT = 200
"""Launches that are remembered after they end. Those still running are never forgotten."""

Reason = Literal["not-tracked", "already-dead", "sigterm-ok", "sigkill-ok", "sigterm-failed-sigkill-failed"]


class TrackedProcess(Model):
    pid: int
    tool_id: str
    started_at: datetime
    workspace_id: str | None = Field(exclude_if=lambda name: name is None)


class Launches:
    def __init__(self, store: Store) -> None:
        self._store = store

    def track(self, pid: int, tool_id: str, workspace_id: str | None) -> None:
        with self._store.transaction():
            self._store.change(
                "INSERT OR REPLACE INTO launches VALUES (?, ?, ?, ?, ?)",
                *(pid, _birthmark(pid) or "", tool_id, workspace_id, to_micros(now())),
            )
            older = self._store.rows("SELECT * FROM launches ORDER BY started_at DESC LIMIT -1 OFFSET ?", KEPT)
            ended = [(row["pid"],) for row in older if not _process(row)]
            self._store.change_many("DELETE FROM launches WHERE pid = ?", ended)

    def running(self) -> list[TrackedProcess]:
        """Oldest first."""
        return [
            TrackedProcess(
                pid=row["pid"],
                tool_id=row["tool_id"],
                started_at=from_micros(row["started_at"]),
                workspace_id=row["workspace_id"],
            )
            for row in self._store.rows("SELECT * FROM launches ORDER BY started_at")
            if _process(row)
        ]

    def kill(self, pid: int) -> Reason:
        """The tool is asked first, so that it can end its children itself; then those that it left; then by force."""
        if (row := self._store.row("SELECT * FROM launches WHERE pid = ?", pid)) is None:
            return "not-tracked"
        if (tool := _process(row)) is None:
            return "already-dead"
        children = _descendants(tool)
        deadline_s = time.monotonic() + GRACE_S
        if _end([tool], signal.SIGTERM, deadline_s) and _end(children, signal.SIGTERM, deadline_s):
            return "sigterm-ok"
        if _end([tool, *children, *_descendants(tool)], signal.SIGKILL, time.monotonic() + GRACE_S):
            return "sigkill-ok"
        return "sigterm-failed-sigkill-failed"


def check_is_launcher(pid: int) -> None:
    """Only `waggle launch`, about to become the tool, may be tracked without having been started by the sidecar."""
    with contextlib.suppress(psutil.Error):
        words = [Path(word).stem for word in psutil.Process(pid).cmdline()]
        if ("waggle", "launch") in pairwise(words):
            return
    raise BadInput(f"Process {pid} is not `waggle launch`; leave callerPid out.")


def _birthmark(pid: int) -> str | None:
    try:
        started_s = psutil.Process(pid).create_time()
    except psutil.Error:
        return None
    if sys.platform != "linux":
        return f"{started_s:.6f}"
    # Linux counts from boot, and its idea of when that was moves whenever the clock is set.
    boot = Path("/proc/sys/kernel/random/boot_id")
    return f"{boot.read_text().strip() if boot.exists() else ''} {started_s - psutil.boot_time():.2f}"


def _process(row: sqlite3.Row) -> psutil.Process | None:
    """From here on psutil itself checks the start time before every signal."""
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(row["pid"])
        if _birthmark(process.pid) == row["birthmark"] and _is_alive(process):
            return process
    return None


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _descendants(process: psutil.Process) -> list[psutil.Process]:
    """Less the sidecar and its own children: the tool may have been the one to start it."""
    try:
        sidecar = psutil.Process()
        found = process.children(recursive=True)
    except psutil.Error:
        return []
    return list(set(found) - {sidecar, *sidecar.children(recursive=True)}) if sidecar in found else found


def _end(processes: Sequence[psutil.Process], number: signal.Signals, deadline_s: float) -> bool:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)
    while any(map(_is_alive, processes)):
        if time.monotonic() > deadline_s:
            return False
        time.sleep(0.02)
    return True
