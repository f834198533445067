from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from waggle.workflows.timing import MAX_COUNTED, Timing, reckon

MINUTE, DAY = timedelta(minutes=1), timedelta(days=1)
CHANGES = {
    "America/New_York": ["2027-03-14T07:00Z", "2027-11-07T06:00Z"],
    "Europe/Dublin": ["2027-03-28T01:00Z", "2027-10-31T01:00Z"],
    "America/Havana": ["2027-03-14T05:00Z", "2027-11-07T05:00Z"],
    "America/Santiago": ["2027-09-05T04:00Z", "2027-04-04T03:00Z"],
    "Australia/Lord_Howe": ["2027-10-02T15:30Z", "2027-04-03T15:00Z"],
}
at = datetime.fromisoformat
changes = st.sampled_from([(zone, at(moment)) for zone, moments in CHANGES.items() for moment in moments])
hours = st.sampled_from([0, 1, 2, 3, 23])


def ticks(cron, zone, start, end):
    return list(takewhile(lambda tick: tick <= end, Timing(cron=cron, zone=zone).after(start)))


def wall_clock(zone, start, end):
    """Every minute after `start`, with what the clock on the wall says."""
    moments = (start + number * MINUTE for number in range(1, (end - start) // MINUTE + 1))
    return [(moment, moment.astimezone(ZoneInfo(zone)).replace(tzinfo=None)) for moment in moments]


@pytest.mark.parametrize(
    ("cron", "start", "expected"),
    [
        ("30 2 * * *", "2027-03-13T12:00Z", ["2027-03-14T03:00-04:00", "2027-03-15T02:30-04:00"]),
        ("30 1 * * *", "2027-11-06T12:00Z", ["2027-11-07T01:30-04:00", "2027-11-08T01:30-05:00"]),
        ("30 * * * *", "2027-11-07T05:00Z", ["2027-11-07T01:30-04:00", "2027-11-07T01:30-05:00"]),
    ],
)
def test_both_changes_of_the_clocks(cron, start, expected):
    assert list(islice(Timing(cron=cron, zone="America/New_York").after(at(start)), 2)) == list(map(at, expected))


@settings(max_examples=150)
@given(changes, hours, st.sampled_from([0, 15, 30, 59]), st.sampled_from([None, 0, 20]))
def test_a_time_of_day_is_due_once_a_day_when_the_clock_first_reaches_it(change, hour, minute, second):
    zone, moment = change
    clock = wall_clock(zone, moment - 2 * DAY, moment + 2 * DAY)
    wanted = sorted({wall.replace(hour=hour, minute=minute) for _, wall in clock[1000:-1500]})
    first = [next(when for when, wall in clock if wall >= each) + timedelta(seconds=second or 0) for each in wanted[1:]]
    cron = f"{'' if second is None else second} {minute} {hour} * * *"

    assert ticks(cron, zone, first[0] - DAY / 2, first[-1] + DAY / 2) == first


@settings(max_examples=150)
@given(changes, st.none() | hours, st.sampled_from([10, 20, 60]))
def test_a_wildcard_is_due_whenever_the_clock_matches(change, hour, every):
    zone, moment = change
    start, end = moment - DAY, moment + DAY
    matching = [
        when for when, wall in wall_clock(zone, start, end) if wall.minute % every == 0 and hour in (None, wall.hour)
    ]

    assert ticks(f"*/{every} {'*' if hour is None else hour} * * *", zone, start, end) == matching


@given(
    changes,
    st.sampled_from(["30 1 * * *", "0,30 0-3 * * *", "*/20 * * * *", "5,50 15 2 * * *"]),
    st.integers(-7200, 7200),
)
def test_the_ticks_do_not_depend_on_when_they_are_asked_for(change, cron, offset_s):
    zone, moment = change
    asked, end = moment + timedelta(seconds=offset_s), moment + 2 * DAY

    assert ticks(cron, zone, asked, end) == [tick for tick in ticks(cron, zone, moment - DAY, end) if tick > asked]


def test_ticks_that_were_slept_through_are_missed_and_at_most_one_is_due():
    hourly, noon = Timing(cron="0 * * * *", zone="UTC"), datetime(2027, 5, 1, 12, tzinfo=UTC)
    hour, long_ago = timedelta(hours=1), noon - 9 * DAY

    def found(*times):
        reckoning = reckon(hourly, *times)
        return reckoning.missed, reckoning.due, reckoning.next_at

    assert found(noon, long_ago, noon + MINUTE) == ([], noon, noon + hour)
    assert found(noon, long_ago, noon + 10 * MINUTE) == ([noon], None, noon + hour)
    assert found(noon, noon + MINUTE, noon + MINUTE) == ([noon], None, noon + hour)
    assert found(noon - hour, long_ago, noon) == ([noon - hour], noon, noon + hour)
    assert len(reckon(Timing(cron="* * * * * *", zone="UTC"), long_ago, noon, noon).missed) == MAX_COUNTED
