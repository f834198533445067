"""Lets only so many runs work at once. The rest wait their turn, in order."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

POLL_S = 0.1


class Slots:
    def __init__(self) -> None:
        self._line: list[str] = []
        self._moved = threading.Condition()

    def join(self, run_id: str) -> None:
        with self._moved:
            self._line.append(run_id)

    @contextmanager
    def turn(self, run_id: str, at_once: int, stop: threading.Event) -> Iterator[None]:
        """Entered when it is the run's turn, or when `stop` is set."""
        try:
            with self._moved:
                while self._line.index(run_id) >= at_once and not stop.is_set():
                    self._moved.wait(POLL_S)
            yield
        finally:
            with self._moved:
                self._line.remove(run_id)
                self._moved.notify_all()
