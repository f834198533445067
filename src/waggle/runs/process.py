"""Runs a command under the guard and reads its output, line by line, in bounded memory."""

import contextlib
import os
import selectors
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from threading import Event as Flag
from typing import Self

from waggle.tools.headless import Command

MAX_LINE_BYTES = 64 * 2**20
STDERR_TAIL_BYTES = 16_000
POLL_S = 0.05
_CHUNK = 2**16
_GUARD = Path(__file__).with_name("guard.py")


class LineTooLong(Exception):
    pass


class GuardedProcess:
    """Leaving the `with` block ends the command and everything that it started."""

    def __init__(self, command: Command, cwd: Path) -> None:
        theirs, ours = os.pipe()
        self._lifeline = os.fdopen(ours, "wb")
        with os.fdopen(theirs, "rb"):
            self._guard = subprocess.Popen(
                [sys.executable, "-E", "-P", _GUARD, str(theirs), *command.argv],
                cwd=cwd,
                env=command.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[theirs],
                start_new_session=True,
            )
        self._unsent = memoryview(command.stdin)
        self._stderr = b""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()
        with self._guard:
            pass
        # Should the guard itself have been killed, its process group still holds the tool.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._guard.pid, signal.SIGKILL)

    def end(self) -> None:
        """Ask for the end. `lines` goes on until the last words have been read."""
        self._lifeline.close()

    @property
    def exit_code(self) -> int:
        return self._guard.wait()

    @property
    def stderr(self) -> str:
        return self._stderr.decode(errors="replace")

    def lines(self, stop: Flag) -> Iterator[bytes]:
        pending = bytearray()
        for chunk in self._chunks(stop):
            *tails, rest = chunk.split(b"\n")
            for tail in tails:
                yield bytes(pending + tail)
                pending.clear()
            pending += rest
            if len(pending) > MAX_LINE_BYTES:
                raise LineTooLong
        if pending:
            yield bytes(pending)

    def _chunks(self, stop: Flag) -> Iterator[bytes]:
        """Serve all three pipes at once: a tool may block on any of them."""
        stdin, stdout, stderr = self._guard.stdin, self._guard.stdout, self._guard.stderr
        assert stdin and stdout and stderr
        os.set_blocking(stdin.fileno(), False)
        with selectors.DefaultSelector() as pipes:
            pipes.register(stdin, selectors.EVENT_WRITE)
            pipes.register(stdout, selectors.EVENT_READ)
            pipes.register(stderr, selectors.EVENT_READ)
            while pipes.get_map():
                if stop.is_set():
                    self.end()
                gone = self._guard.poll() is not None
                ready = pipes.select(POLL_S)
                if gone and not ready:
                    return
                for key, _ in ready:
                    if key.fileobj is stdin:
                        if not self._send(key.fd):
                            pipes.unregister(stdin)
                            stdin.close()
                    elif not (chunk := os.read(key.fd, _CHUNK)):
                        pipes.unregister(key.fileobj)
                    elif key.fileobj is stdout:
                        yield chunk
                    else:
                        self._stderr = (self._stderr + chunk)[-STDERR_TAIL_BYTES:]

    def _send(self, fd: int) -> bool:
        """Write what the pipe takes, and say whether there is more."""
        try:
            self._unsent = self._unsent[os.write(fd, self._unsent[:_CHUNK]) :]
        except BrokenPipeError:
            return False
        return bool(self._unsent)
