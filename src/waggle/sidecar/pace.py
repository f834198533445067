"""How fast an agent may add to the store. A loop then costs an hour's allowance, not the disk or the feed."""

import math
import threading
import time
from collections.abc import Callable, Iterable

from waggle.errors import TooLarge, WaggleError
from waggle.signals.protocol import Subtype

HOUR_S = 3600
HOURLY = {"signals": 10_000, "notes": 2000, "proposals": 300, "bytes": 100_000_000}

Cost = dict[str, int]


class TooOften(WaggleError):
    status = 429


class Pace:
    """Each tool has an allowance in each workspace. It may spend all of it at once, and it comes back evenly."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._whole_at_s: dict[tuple[str, str, str], float] = {}

    def spend(self, tool: str, workspace_id: str, cost: Cost) -> None:
        """All of it or, with a refusal, none."""
        with self._lock:
            now_s, owed = self._clock(), {}
            for kind, amount in cost.items():
                key, limit = (tool, workspace_id, kind), f"An agent may add {HOURLY[kind]:,} {kind} an hour"
                if amount > HOURLY[kind]:
                    raise TooLarge(f"{limit}; send fewer.")
                owed[key] = max(now_s, self._whole_at_s.get(key, now_s)) + amount * HOUR_S / HOURLY[kind]
                if (wait_s := math.ceil(round(owed[key] - now_s - HOUR_S, 3))) > 0:
                    raise TooOften(f"{limit}, and {tool} has done so here; stop, or try again in {wait_s} s.")
            self._whole_at_s |= owed


def cost_of_signals(subtypes: Iterable[Subtype]) -> Cost:
    """A delegation makes a proposal too."""
    posted = list(subtypes)
    return {"signals": len(posted), "proposals": posted.count("task_delegation")}
