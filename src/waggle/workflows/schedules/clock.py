"""Wakes when a schedule is due, or soon will be.

DBOS has a scheduler, but it would keep DBOS loaded for as long as a schedule exists, and it neither records a missed
tick nor catches up just once.
"""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from waggle.dispatch.continuing import CLOCK_CHECK_S
from waggle.errors import NotFound
from waggle.wire import now
from waggle.workflows.schedules.schedule import Schedule
from waggle.workflows.schedules.ticking import Ticking

LEAD = timedelta(minutes=5)

log = logging.getLogger(__name__)


class Clock:
    def __init__(self, ticking: Ticking) -> None:
        self._ticking = ticking
        self._awake_since = now()
        self._checked_at: dict[str, datetime] = {}
        self._changed = threading.Event()
        self._started = threading.Lock()
        self._stopped = False

    def wake(self) -> None:
        """The schedules have changed. The first call starts the thread."""
        self._changed.set()
        if self._started.acquire(blocking=False):
            threading.Thread(target=self._keep_time, name="schedules", daemon=True).start()

    def stop(self) -> None:
        self._stopped = True

    def _keep_time(self) -> None:
        while not self._stopped:
            self._changed.clear()
            wait_s: float = CLOCK_CHECK_S
            try:
                wait_s = min([wait_s, *map(self._attend, self._ticking.book.active())])
            except NotFound:  # It was removed just now.
                continue
            except Exception:
                log.exception("The schedules could not be attended to")
            self._changed.wait(wait_s)

    def _attend(self, schedule: Schedule) -> float:
        """Returns the seconds until it needs attention again."""
        assert schedule.next_at
        left = schedule.next_at - now()
        if left <= timedelta(0):
            if tick := self._ticking.claim(schedule.id, self._awake_since):
                _aside(partial(self._ticking.fire, schedule, tick))
            return 0
        checked_at = self._checked_at.get(schedule.id)
        if left <= LEAD and not (checked_at and now() - checked_at < LEAD):
            self._checked_at[schedule.id] = now()
            _aside(partial(self._ticking.look_ahead, schedule))
        return left.total_seconds()


def _aside(work: Callable[[], object]) -> None:
    """A slow shell or tool must not make another schedule late."""

    def do() -> None:
        try:
            work()
        except NotFound:
            pass  # The schedule was removed in the meantime.
        except sqlite3.OperationalError:  # A tick that stayed claimed would get every later one skipped.
            time.sleep(CLOCK_CHECK_S)
            _aside(work)

    threading.Thread(target=do, name="tick", daemon=True).start()
