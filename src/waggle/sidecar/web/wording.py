"""Small values in words. The sidecar runs where the browser does, so its time zone is the reader's."""

from datetime import datetime

from waggle.runs.lifecycle import Run
from waggle.wire import now

TONES = {
    **dict.fromkeys(("completed", "done", "verified", "active", "applied", "approved"), "good"),
    **dict.fromkeys(("failed", "error", "failed verification", "interrupted"), "bad"),
    **dict.fromkeys(("running", "queued", "claimed"), "busy"),
    **dict.fromkeys(("waiting_for_approval", "waiting_for_limit", "limited", "missed", "unreviewed"), "waiting"),
}


def count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def compact(number: int) -> str:
    for size, unit in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if number >= size:
            return f"{number / size:,.1f}".removesuffix(".0") + unit
    return str(number)


def percent(share: float, decimals: int = 0) -> str:
    return f"{share:.{decimals}%}"


def span(seconds: float) -> str:
    for size_s, unit in ((86400, "d"), (3600, "h"), (60, "min")):
        if seconds >= size_s:
            return f"{seconds // size_s:.0f} {unit}"
    return f"{seconds:.0f} s"


def relative(moment: datetime) -> str:
    ago_s = (now() - moment).total_seconds()
    if ago_s < -1:
        return f"in {span(-ago_s)}"
    if ago_s > 14 * 86400:
        return f"{moment.astimezone():%-d %b %Y}"
    return "just now" if ago_s < 60 else f"{span(ago_s)} ago"


def clock(moment: datetime) -> str:
    return f"{moment.astimezone():%a %-d %b, %H:%M}"


def words(name: str) -> str:
    return name.replace("_", " ").capitalize()


def tone(status: str) -> str:
    return TONES.get(status, "idle")


def standing(run: Run) -> str:
    """Work that fails its check has failed, whatever the agent says."""
    if run.status != "completed":
        return run.status
    return {"passed": "verified", "failed": "failed verification", "none": "completed"}[run.verification]
