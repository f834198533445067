"""When a schedule is due: a pure function of its cron expression, its zone and the time."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby, islice, takewhile
from typing import Self
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from tzlocal import reload_localzone

from waggle.errors import BadInput
from waggle.executor import Env
from waggle.wire import Model, now, one_line

GRACE = timedelta(minutes=2)
"""A tick that is noticed later than this was slept through."""
MAX_COUNTED = 1000
LONGEST_CHANGE = timedelta(hours=3)
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


class Timing(Model):
    cron: str
    """Five fields, or six with the seconds first."""
    zone: str

    @classmethod
    def checked(cls, cron: str, zone: str) -> Self:
        zones = {name.lower(): name for name in available_timezones()}
        if zone.strip().lower() not in zones:
            raise BadInput(f"There is no time zone {one_line(zone, 60)!r}; pass one such as --tz Europe/Paris.")
        cron = " ".join(cron.split())
        timing = cls(cron=_NICKNAMES.get(cron.lower(), cron), zone=zones[zone.strip().lower()])
        try:
            problem = None if next(timing.after(now()), None) else "it is never due"
        except (CronSimError, ValueError) as error:
            problem = one_line(str(error).lower(), 60)
        if problem:
            raise BadInput(
                f"{one_line(cron, 60)!r} is not a usable cron expression ({problem}); give minute, hour, day, month"
                " and weekday in quotes, such as '0 3 * * *'."
            )
        return timing

    def in_words(self) -> str:
        return CronSim(self.cron, datetime.min).explain()  # noqa: DTZ901

    def after(self, moment: datetime) -> Iterator[datetime]:
        """The ticks later than `moment`, in UTC.

        As in Debian's cron, a fixed time of day is due once on the days when the clocks change: when the skipped hour
        is over, or the first time round. With `*` for its hour or minute a schedule follows elapsed time.
        """
        # cronsim reads the wall clock only: its own rule leaves out six fields, and changes of half an hour.
        fields, zone = self.cron.split()[-5:], ZoneInfo(self.zone)
        fixed = not any(field.startswith("*") for field in fields[:2])
        seconds = [timedelta(seconds=second) for second in sorted(CronSim(self.cron, moment).seconds)]
        readings = CronSim(" ".join(fields), moment.astimezone(zone).replace(tzinfo=None) - LONGEST_CHANGE)
        for _, day in groupby(readings, datetime.date):
            for minute in sorted({each for reading in day for each in _moments(reading, zone, fixed)}):
                yield from (minute + second for second in seconds if minute + second > moment)


def _moments(reading: datetime, zone: ZoneInfo, fixed: bool) -> list[datetime]:
    """When a schedule that names this reading of the clock is due."""
    first, second = (reading.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    if first > second:  # The clocks skip it.
        return _moments(reading + timedelta(minutes=1), zone, fixed) if fixed else []
    return [first] if fixed else [first, second]


def zone_of(env: Env) -> str:
    """The one that a shell names, or else the machine's."""
    if (named := env.get("TZ", "").removeprefix(":")) in available_timezones():
        return named
    try:
        return str(reload_localzone())
    except KeyError, ValueError:
        raise BadInput("This machine's time zone has no name; pass one such as --tz Europe/Paris.") from None


@dataclass(frozen=True)
class Reckoning:
    missed: list[datetime]
    """The first `MAX_COUNTED` of them."""
    due: datetime | None
    next_at: datetime | None


def reckon(timing: Timing, next_at: datetime, awake_since: datetime, now: datetime) -> Reckoning:
    """What has become of the ticks from `next_at` until `now`. At most one is still to be run."""

    def since(start: datetime) -> Iterator[datetime]:
        return takewhile(lambda tick: tick <= now, timing.after(start - timedelta(microseconds=1)))

    due = max(since(max(next_at, awake_since, now - GRACE)), default=None)
    missed = [tick for tick in islice(since(next_at), MAX_COUNTED) if tick != due]
    return Reckoning(missed, due, next(timing.after(now), None))
