"""Runs the embedder in a child process while there is use for it, so that an idle sidecar does not hold the model."""

import contextlib
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection, Pipe
from typing import Any

from waggle.memory import embedder
from waggle.memory.embedder import MAX_CHARS, Floats

IDLE_S = 10
LOADING_S = 0.2
BULK_WAIT_S = 3600
"""Long enough to download the model."""


class EmbedderProcess:
    """Its methods raise TimeoutError when the answer is late, and another OSError when there will be none."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._child: _Child | None = None
        self._needed_until_s = 0.0
        self._turn = threading.Lock()
        self.on_ended: list[Callable[[], None]] = []

    def keep(self, seconds: float) -> None:
        """Have the model loaded for that long, without waiting for it."""
        self._running(seconds)

    def dismiss(self) -> None:
        """Give its memory back now, unless it is at work. The next request starts it again."""
        with self._turn:
            self._needed_until_s = 0
            if self._child:
                self._child.end_unless_busy()

    def load(self) -> None:
        child = self._running(IDLE_S)
        child.bulk.ask(None, BULK_WAIT_S)
        self._model = child.bulk.greeting

    def embed(self, texts: Sequence[str]) -> Floats:
        """One unit vector per text, at low priority."""
        vectors: Floats = self._running(IDLE_S).bulk.ask([text[:MAX_CHARS] for text in texts], BULK_WAIT_S)
        return vectors

    def tokens(self, text: str, wait_s: float) -> Floats:
        """One vector per token. It does not queue behind `embed`."""
        child = self._running(IDLE_S)
        in_vain = time.monotonic() + wait_s < child.started_s + LOADING_S
        vectors: Floats = child.urgent.ask(text[:MAX_CHARS], 0 if in_vain else wait_s)
        return vectors

    def _running(self, seconds: float) -> _Child:
        with self._turn:
            self._needed_until_s = max(self._needed_until_s, time.monotonic() + seconds)
            if self._child is None or self._child.process.poll() is not None:
                self._child = _Child(self._model)
                threading.Thread(target=self._end_when_idle, args=(self._child,), name="embedder", daemon=True).start()
            return self._child

    def _end_when_idle(self, child: _Child) -> None:
        with child.process:
            while child.process.poll() is None:
                time.sleep(1)
                with self._turn:
                    if time.monotonic() > self._needed_until_s:
                        child.end_unless_busy()
        for listener in self.on_ended:
            listener()


class _Child:
    """It exits by itself when its stdin closes, which is at the latest when the sidecar dies."""

    def __init__(self, model: str) -> None:
        (urgent, their_urgent), (bulk, their_bulk) = Pipe(), Pipe()
        with their_urgent, their_bulk:
            theirs = their_urgent.fileno(), their_bulk.fileno()
            self.process = subprocess.Popen(
                [sys.executable, "-P", embedder.__file__, model, *map(str, theirs)],
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=theirs,
            )
        self.started_s = time.monotonic()
        self.urgent, self.bulk = _Lane(urgent), _Lane(bulk)

    def end_unless_busy(self) -> None:
        if not (self.urgent.busy or self.bulk.busy):
            self.process.kill()
            self.process.wait()


class _Lane:
    """One request at a time. A reply that its asker gave up on is dropped by the next."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._turn = threading.Lock()
        self._reply_is_due = True
        self.greeting = ""

    @property
    def busy(self) -> bool:
        return self._turn.locked()

    def ask(self, request: str | list[str] | None, wait_s: float) -> Any:
        """With no request, only wait until the child is ready for one."""
        deadline_s = time.monotonic() + wait_s
        if not self._turn.acquire(timeout=max(wait_s, 0)):
            raise TimeoutError
        try:
            if self._reply_is_due:
                earlier = self._receive(deadline_s)
                self.greeting = self.greeting or earlier
            if request is None:
                return None
            self._connection.send(request)
            self._reply_is_due = True
            return self._receive(deadline_s)
        finally:
            self._turn.release()

    def _receive(self, deadline_s: float) -> Any:
        if not self._connection.poll(max(deadline_s - time.monotonic(), 0)):
            raise TimeoutError
        reply = OSError("its process ended")
        with contextlib.suppress(EOFError):
            reply = self._connection.recv()
        if isinstance(reply, OSError):
            raise reply
        self._reply_is_due = False
        return reply
