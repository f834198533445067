"""Runs one of the user's own command lines under the guard, and keeps the end of what it prints."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Event as Flag

from waggle.executor import Env
from waggle.runs.process import GuardedProcess, LineTooLong
from waggle.tools.headless import Command

KEPT_BYTES = 64_000
SHOWN_CHARS = 12_000


@dataclass(frozen=True)
class Ending:
    exit_code: int | None
    """None if it was ended before it finished."""
    output: str
    """More than is ever shown, so that it can be redacted before the cut."""
    obstacle: str | None = None
    """If the shell never started: what was said instead."""

    @property
    def last_lines(self) -> str:
        return tail(self.output)


def shell(command: str) -> list[str]:
    """The first, empty line tells that the shell started. Both streams share a pipe, which keeps their order."""
    return ["/bin/sh", "-c", 'echo; exec /bin/sh -c "$0" 2>&1', command]


def run_shell(argv: Sequence[str], cwd: Path, env: Env, stop: Flag) -> Ending:
    kept, exit_code = bytearray(), None
    with GuardedProcess(Command(argv, env, b""), cwd) as process, contextlib.suppress(LineTooLong):
        for line in process.lines(stop):
            kept += line + b"\n"
            del kept[:-KEPT_BYTES]
        exit_code = None if stop.is_set() else process.exit_code
    obstacle = process.stderr.strip() if exit_code and not kept else None
    output = kept.decode(errors="replace").replace("\0", "").strip("\n")
    return Ending(exit_code, obstacle or output, obstacle)


def tail(text: str) -> str:
    """Cut between lines if there are any, as half a secret is not recognised."""
    if len(text) <= SHOWN_CHARS:
        return text
    end = text[-SHOWN_CHARS:]
    return "…\n" + (end.partition("\n")[2] or end)
