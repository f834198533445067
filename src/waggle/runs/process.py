"""Runs a command under the guard and reads its output, line by line, in bounded memory."""

import contextlib
import math
import os
import selectors
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from threading import Event as Flag
from typing import IO, Self

from waggle.tools import sandbox
from waggle.tools.headless import Command

MAX_LINE_BYTES = 64 * 2**20
STDERR_TAIL_BYTES = 16_000
POLL_S, BLOCKED_POLL_S = 0.05, 0.002
_CHUNK = 2**16
_GUARD = Path(__file__).with_name("guard.py")


class LineTooLong(Exception):
    pass


class GuardedProcess:
    """Leaving the `with` block ends the command and everything that it started."""

    def __init__(self, command: Command, cwd: Path) -> None:
        self._cwd = cwd
        self._start(command)

    def _start(self, command: Command) -> None:
        self._command = command
        theirs, ours = os.pipe()
        self._lifeline = os.fdopen(ours, "wb")
        with os.fdopen(theirs, "rb"):
            self._guard = subprocess.Popen(
                [sys.executable, "-E", "-P", _GUARD, str(theirs), *command.argv],
                cwd=self._cwd,
                env=command.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[theirs],
                start_new_session=True,
            )
        self._unsent = deque([memoryview(command.stdin)])
        self._converses = command.converses
        self._patience_ends_s = math.inf
        self.was_ended_for_hanging = False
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

    def send(self, data: bytes) -> None:
        """May be called from any thread."""
        self._unsent.append(memoryview(data))

    def expect_exit(self, within_s: float) -> None:
        """Close its input, and end it if it is still there after that long."""
        self._converses, self._patience_ends_s = False, time.monotonic() + within_s

    def expect_more(self) -> None:
        self._patience_ends_s = math.inf

    @property
    def exit_code(self) -> int:
        return self._guard.wait()

    @property
    def stderr(self) -> str:
        return self._stderr.decode(errors="replace")

    def lines(self, stop: Flag) -> Iterator[bytes]:
        pending = bytearray()
        for chunk in self._output(stop):
            *tails, rest = chunk.split(b"\n")
            for tail in tails:
                yield bytes(pending + tail)
                pending.clear()
            pending += rest
            if len(pending) > MAX_LINE_BYTES:
                raise LineTooLong
        if pending:
            yield bytes(pending)

    def _output(self, stop: Flag) -> Iterator[bytes]:
        """Tries again for as long as the machine changes under a sandbox that is being set up."""
        while not (first := next(chunks := self._chunks(stop), None)):
            if stop.is_set() or not (argv := sandbox.amended(self._command.argv, self.stderr)):
                return
            self.__exit__()
            self._start(replace(self._command, argv=argv))
        yield first
        yield from chunks

    def _chunks(self, stop: Flag) -> Iterator[bytes]:
        """Serve all three pipes at once: a tool may block on any of them."""
        stdin, stdout, stderr = self._guard.stdin, self._guard.stdout, self._guard.stderr
        assert stdin and stdout and stderr
        os.set_blocking(stdin.fileno(), False)
        with selectors.DefaultSelector() as pipes:
            pipes.register(stdout, selectors.EVENT_READ)
            pipes.register(stderr, selectors.EVENT_READ)
            while pipes.get_map():
                if time.monotonic() > self._patience_ends_s and not self._lifeline.closed:
                    self.was_ended_for_hanging = True
                if stop.is_set() or self.was_ended_for_hanging:
                    self.end()
                blocked = not stdin.closed and self._write(stdin)
                gone = self._guard.poll() is not None
                ready = pipes.select(BLOCKED_POLL_S if blocked else POLL_S)
                if gone and not ready:
                    return
                for key, _ in ready:
                    if not (chunk := os.read(key.fd, _CHUNK)):
                        pipes.unregister(key.fileobj)
                    elif key.fileobj is stdout:
                        yield chunk
                    else:
                        self._stderr = (self._stderr + chunk)[-STDERR_TAIL_BYTES:]

    def _write(self, stdin: IO[bytes]) -> bool:
        """Write what the pipe takes, and say whether it is full."""
        try:
            while self._unsent:
                self._unsent[0] = self._unsent[0][os.write(stdin.fileno(), self._unsent[0]) :]
                if not self._unsent[0]:
                    self._unsent.popleft()
        except BlockingIOError:
            return True
        except BrokenPipeError:
            self._converses = False
        if not self._converses:
            stdin.close()
        return False
