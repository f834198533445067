"""Privacy: what a workspace may send, and what it has sent."""

from collections import Counter, defaultdict
from datetime import datetime, time, timedelta
from itertools import islice

from waggle.egress.receipts import Selection
from waggle.executor import LOCAL
from waggle.sidecar.web.visit import Context, Visit
from waggle.store import to_micros
from waggle.wire import now

DAYS = 30
PAGE = 25
_DAY_MICROS = 86400 * 10**6


def privacy(visit: Visit) -> Context:
    services, workspace, skipped = visit.services, visit.workspace, visit.number("skip")
    first = datetime.combine(now().astimezone().date() - timedelta(days=DAYS - 1), time()).astimezone()
    by_day: dict[int, dict[str, int]] = defaultdict(dict)
    totals = Counter[str]()
    for day, destination, number in services.store.rows(
        "SELECT (at - ?) / ?, destination, count(*) FROM receipts WHERE workspace_id = ? AND at >= ? GROUP BY 1, 2",
        *(to_micros(first), _DAY_MICROS, workspace.id, to_micros(first)),
    ):
        by_day[day][destination] = number
        totals[destination] += number
    policy = services.policies.of(workspace)
    ruled = (*policy.allowed, *policy.all_denied)
    selected = services.receipts.select(Selection(workspace.id, visit.text("destination") or None))
    receipts = list(islice(selected, skipped, skipped + PAGE + 1))
    return {
        "policy": policy,
        "destinations": sorted({"anthropic", "openai", LOCAL, *totals, *ruled}),
        "days": [(first + timedelta(days=day, hours=12), by_day[day]) for day in range(DAYS)],
        "peak": max(sum(each.values()) for each in by_day.values()),
        "totals": dict(sorted(totals.items())),
        "receipts": receipts[:PAGE],
        "older": skipped + PAGE if len(receipts) > PAGE else 0,
        "chosen": services.receipts.find(visit.text("receipt")) if visit.text("receipt") else None,
    }
