"""Activity: the feed, filtered."""

import json
from typing import get_args

from msgspec import to_builtins

from waggle.sidecar.web.visit import Context, Visit
from waggle.signals.feed import CATEGORIES, Category, Entry, entry
from waggle.signals.log import GLOBAL

PAGE = 50
SEARCHED = 20_000
"""The log has no index, so that posting stays cheap. One request looks this far back, and offers to go on."""


def newest(
    visit: Visit,
    limit: int,
    *,
    before: int = 0,
    category: str = "",
    unread: bool = False,
    without: tuple[str, ...] = (),
) -> tuple[list[Entry], int]:
    """The entries that match, and the `before` with which to go on; 0 at the start of the log."""
    store = visit.services.store
    before = before or visit.services.feed.last_seq() + 1
    kind = "coalesce(subtype, json_extract(body, '$.type'))"
    conditions: dict[str, list[object]] = {
        "(? OR workspace_id IN (?, ?))": [visit.text("scope") == "all", visit.workspace.id, GLOBAL],
        "(? OR NOT acknowledged)": [not unread],
    }
    if text := visit.text("q").strip():
        conditions["instr(lower(body), lower(?))"] = [text]
    if without:
        conditions[" AND ".join(f"instr({kind}, ?) != 1" for _ in without)] = list(without)
    if category:  # This only narrows the search. `entry` has the last word.
        is_rest = category == "coordination"
        kinds = json.dumps([name for name, its in CATEGORIES.items() if (its == category) != is_rest])
        among = f"{kind} {'NOT IN' if is_rest else 'IN'} (SELECT value FROM json_each(?))"
        conditions[f"({among} OR ? AND instr(body, '\"critical\"'))"] = [kinds, category == "alert"]
    rows = store.rows(
        f"SELECT * FROM signals WHERE seq < ? AND seq >= ? AND {' AND '.join(conditions)} ORDER BY seq DESC LIMIT ?",
        *(before, before - SEARCHED, *(value for values in conditions.values() for value in values), limit),
    )
    reached = rows[-1]["seq"] if len(rows) == limit else before - SEARCHED
    has_older = store.row("SELECT 1 FROM signals WHERE seq < ? LIMIT 1", reached)
    return [each for each in map(entry, rows) if category in ("", each.category)], reached if has_older else 0


def activity(visit: Visit) -> Context:
    category, unread = visit.text("category"), bool(visit.text("unread"))
    entries, older = newest(visit, PAGE, before=visit.number("before"), category=category, unread=unread)
    row = visit.services.store.row("SELECT * FROM signals WHERE seq = ?", visit.text("signal").rpartition("-")[2])
    chosen = entry(row) if row else None
    metadata = to_builtins(chosen.metadata or {}) if chosen else {}
    return {
        "categories": get_args(Category),
        "entries": entries,
        "older": older,
        "chosen": chosen,
        "message": json.dumps(metadata.get("protocolMessage", metadata), indent=2, ensure_ascii=False),
    }
