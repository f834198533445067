"""The time that a query asks about: "in May 2024", "on 3 March", "2024-03-03", "yesterday"."""

import contextlib
import re
from datetime import UTC, datetime, timedelta

Period = tuple[datetime, datetime]

DAY = timedelta(days=1)
TOLD_WITHIN = 7 * DAY
"""People speak of a thing for some days after it happened."""

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = "|".join(f"{name}|{name[:3]}" for name in _MONTHS)
_ISO = re.compile(r"\b(\d{4})-(\d\d)-(\d\d)\b")
_SPELT = re.compile(
    rf"""
    \b(?: (?P<preposition>in|during)\ | (?P<day>\d\d?)(?:st|nd|rd|th)?\ (?:of\ )? )? (?P<month>{_MONTH})\b
    (?: \ (?P<day_after>\d\d?)(?:st|nd|rd|th)?\b )? (?: ,?\ ?(?P<year>\d{{4}})\b )?
    """,
    re.IGNORECASE | re.VERBOSE,
)
_DAYS_AGO = {"today": (1, 0), "yesterday": (2, 0.5), "this week": (7, 0), "last week": (14, 2), "last month": (62, 7)}
_RELATIVE = re.compile(rf"\b(?:{'|'.join(_DAYS_AGO)})\b", re.IGNORECASE)


def period(query: str, present: datetime, latest: datetime) -> Period | None:
    """When the frames that `query` wants were made. A date with no year is the last such one up to `latest`."""
    with contextlib.suppress(ValueError, OverflowError):
        if found := _ISO.search(query):
            return _around(datetime.fromisoformat(found[0]).replace(tzinfo=UTC), DAY)
        for found in _SPELT.finditer(query):
            day, month = found["day"] or found["day_after"], found["month"].lower()
            if day or found["year"] or found["preposition"]:  # Alone, "may" and "march" are verbs.
                number = next(number for number, name in enumerate(_MONTHS, 1) if name.startswith(month))
                year = int(found["year"] or latest.year - (number > latest.month))
                return _around(datetime(year, number, int(day or 1), tzinfo=UTC), DAY if day else 31 * DAY)
        if found := _RELATIVE.search(query):
            earliest, last = _DAYS_AGO.get(found[0].lower(), (0, 0))
            return present - earliest * DAY, present - last * DAY
    return None


def _around(start: datetime, length: timedelta) -> Period:
    return start - DAY, start + length + TOLD_WITHIN  # The day before allows for any time zone.
