"""Whether all automatic work is stopped. That is a file, so that it can be set while the sidecar is down."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from waggle.errors import Conflict
from waggle.store import Store

STOPPED = "All automatic work is stopped; `waggle auto start` lets it go on."


class Stopped(Conflict):
    pass


@dataclass(frozen=True)
class Switch:
    path: Path
    store: Store
    on_change: list[Callable[[bool], None]] = field(default_factory=list)
    """Told whether it is stopped at every stop and start, outside any transaction. Each must return at once."""

    @property
    def stopped(self) -> bool:
        return self.path.exists()

    def check(self) -> None:
        """Call it in the transaction that records a run: a stop then either refuses that run or finds it."""
        if self.stopped:
            raise Stopped(STOPPED)

    def turn(self, *, stopped: bool) -> None:
        with self.store.transaction():  # Whoever has passed `check` commits first.
            if stopped:
                self.path.touch(mode=0o600)
            else:
                self.path.unlink(missing_ok=True)
        for listener in self.on_change:
            listener(stopped)
