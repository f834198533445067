"""The feed: the log as people read it, in five categories."""

import sqlite3
from datetime import datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct

from waggle.errors import NotFound
from waggle.signals.log import Activity
from waggle.signals.protocol import Content, Message, text_at
from waggle.store import Store, from_micros
from waggle.wire import clip

Category = Literal["discovery", "handoff", "insight", "alert", "coordination"]

CATEGORIES: dict[str, Category] = {
    "discovery": "discovery",
    "knowledge_check": "discovery",
    "skill_request": "discovery",
    "task_delegation": "handoff",
    "skill_share": "handoff",
    "routed_share": "handoff",
    "knowledge_match": "insight",
    "task_claim": "coordination",
    "model_recipe": "coordination",
    "model_recommendation": "coordination",
    "tool:called": "discovery",
    "memory:saved": "insight",
    "agent:completed": "insight",
    "agent:failed": "alert",
    "workflow:failed": "alert",
    "agent:waiting_for_approval": "alert",
    "agent:limited": "alert",
}
"""By subtype or type of activity. Any other activity is coordination."""

MAX_TOPIC_CHARS = 1000


class Entry(Struct, rename="camel"):
    id: str
    type: str
    category: Category
    workspace_id: str
    content: str
    metadata: dict[str, Any] | None
    timestamp: datetime
    acknowledged: bool


def priority(content: Content) -> str:
    if content.get("priority") in ("low", "normal", "high", "critical"):
        return str(content["priority"])
    return str(content["importance"]) if content.get("importance") in ("high", "critical") else "normal"


def headline(message: Message) -> str:
    if topic := text_at(message.content, "topic", "title", "query", "task", "skill"):
        return f"{message.subtype}: {clip(topic, MAX_TOPIC_CHARS)}"
    keys = ", ".join(list(message.content)[:3])
    return f"{message.subtype} ({clip(keys, MAX_TOPIC_CHARS)})" if keys else message.subtype


def entry(row: sqlite3.Row) -> Entry:
    if row["subtype"] is None:
        activity = msgspec.json.decode(row["body"], type=Activity)
        kind, text, metadata = activity.type, activity.content, activity.metadata
        category = _category(kind, priority(metadata or {}))
    else:
        message = msgspec.json.decode(row["body"], type=Message)
        category = _category(message.subtype, priority(message.content))
        kind, text = f"waggle-dance:{category}", headline(message)
        metadata = {
            "subtype": message.subtype,
            "senderId": message.sender_id,
            "tool": message.content.get("tool"),
            "teamId": message.team_id,
            "referenceId": message.reference_id,
            "routing": message.routing,
            "priority": priority(message.content),
            "protocolMessage": message,
        }
    at, acknowledged = from_micros(row["at"]), bool(row["acknowledged"])
    return Entry(_id(row), kind, category, row["workspace_id"], text, metadata, at, acknowledged)


def _category(kind: str, urgency: str) -> Category:
    return "alert" if urgency == "critical" else CATEGORIES.get(kind, "coordination")


def _id(row: sqlite3.Row) -> str:
    return f"sig-{row['at'] // 1000}-{row['seq']}"


class Feed:
    def __init__(self, store: Store) -> None:
        self._store = store

    def latest(self, limit: int, up_to: int, workspace_id: str | None, *, unread: bool) -> tuple[list[Entry], int]:
        """The newest entries, and how many match in all."""
        where = "WHERE seq <= ? AND workspace_id = coalesce(?, workspace_id)" + (
            " AND NOT acknowledged" if unread else ""
        )
        rows = self._store.rows(f"SELECT * FROM signals {where} ORDER BY seq DESC LIMIT ?", up_to, workspace_id, limit)
        total = self._store.value(f"SELECT count(*) FROM signals {where}", up_to, workspace_id)
        return [entry(row) for row in rows], total

    def after(self, seq: int, limit: int) -> list[tuple[int, Entry]]:
        rows = self._store.rows("SELECT * FROM signals WHERE seq > ? ORDER BY seq LIMIT ?", seq, limit)
        return [(row["seq"], entry(row)) for row in rows]

    def last_seq(self) -> int:
        return self._store.last_seq("signals")

    def acknowledge(self, entry_id: str) -> None:
        seq = entry_id.rpartition("-")[2]
        row = self._store.row("SELECT * FROM signals WHERE seq = ?", seq)
        if row is None or _id(row) != entry_id:
            raise NotFound(f"There is no signal {entry_id!r}; `waggle feed` shows ids.")
        self._store.change("UPDATE signals SET acknowledged = 1 WHERE seq = ?", row["seq"])
