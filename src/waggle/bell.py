"""Lets any thread wake the coroutines that follow a log."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager


class Bell:
    """Carries no data. A listener reads what is new from the store, so a slow one costs no memory."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._listeners: set[asyncio.Event] = set()
        self.is_last = False

    def ring_out(self) -> None:
        """The sidecar is stopping, and should not have to wait for a listener."""
        self.is_last = True
        self.ring()

    def ring(self) -> None:
        if self._loop and self._listeners:
            self._loop.call_soon_threadsafe(self._wake)

    def _wake(self) -> None:
        for listener in self._listeners:
            listener.set()

    @contextmanager
    def listen(self) -> Iterator[asyncio.Event]:
        self._loop = asyncio.get_running_loop()
        listener = asyncio.Event()
        self._listeners.add(listener)
        try:
            yield listener
        finally:
            self._listeners.discard(listener)
