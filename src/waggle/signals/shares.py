"""Routed shares that wait for the tools that they are addressed to."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

import msgspec

from waggle.signals.protocol import Message
from waggle.store import Store, to_micros
from waggle.wire import now

LIFETIME = timedelta(days=1)


@dataclass(frozen=True)
class Share:
    number: int
    sensitivity: Literal["normal", "confidential", "private"]
    message: Message


class Shares:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, message: Message, workspace_id: str, recipients: set[str], sensitivity: str) -> None:
        at, body = to_micros(message.created_at), msgspec.json.encode(message).decode()
        self._store.change("DELETE FROM shares WHERE at < ?", to_micros(now() - LIFETIME))
        self._store.change_many(
            "INSERT INTO shares VALUES (?, ?, ?, ?, ?)",
            [(workspace_id, each, at, sensitivity, body) for each in recipients],
        )

    def waiting(self, workspace_id: str, recipient: str, limit: int) -> list[Share]:
        rows = self._store.rows(
            "SELECT rowid, sensitivity, message FROM shares"
            " WHERE workspace_id = ? AND recipient = ? AND at > ? LIMIT ?",
            *(workspace_id, recipient, to_micros(now() - LIFETIME), limit),
        )
        return [
            Share(number, sensitivity, msgspec.json.decode(body, type=Message)) for number, sensitivity, body in rows
        ]

    def remove(self, shares: list[Share]) -> None:
        self._store.change_many("DELETE FROM shares WHERE rowid = ?", [(share.number,) for share in shares])
