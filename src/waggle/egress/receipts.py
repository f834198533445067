"""The record of what went to whom."""

import json
import sqlite3
from datetime import datetime, timedelta

from waggle.errors import NotFound
from waggle.memory.frames import Sensitivity, strictest
from waggle.store import Store, from_micros, to_micros
from waggle.wire import Model, now

EXPOSURE = timedelta(days=1)


class Receipt(Model):
    id: str
    workspace_id: str
    destination: str
    path: str
    """The way that it left, such as `brief` or `recall`."""
    frame_ids: list[str]
    sensitivity: Sensitivity
    """The strictest among its frames."""
    hash: str
    at: datetime
    run_id: str | None
    text: str | None
    """What was sent. None once one of its frames is forgotten."""


class Receipts:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, receipt: Receipt) -> None:
        self._store.change(
            "INSERT INTO receipts (id, workspace_id, destination, path, frame_ids, sensitivity, hash, at, run_id, text)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(receipt.id, receipt.workspace_id, receipt.destination, receipt.path, json.dumps(receipt.frame_ids)),
            *(receipt.sensitivity, receipt.hash, to_micros(receipt.at), receipt.run_id, receipt.text),
        )

    def latest(self, workspace_id: str, limit: int) -> list[Receipt]:
        rows = self._store.rows(
            "SELECT * FROM receipts WHERE workspace_id = ? ORDER BY seq DESC LIMIT ?", workspace_id, limit
        )
        return [_receipt(row) for row in rows]

    def exposure(self, workspace_id: str, destination: str) -> Sensitivity:
        """The strictest of what `destination` was sent lately. Whatever an agent there writes may derive from it.

        An unknown destination may be any of them.
        """
        rows = self._store.rows(
            "SELECT DISTINCT sensitivity FROM receipts"
            " WHERE sensitivity != 'normal' AND workspace_id = ? AND ? IN (destination, 'unknown') AND at > ?",
            *(workspace_id, destination, to_micros(now() - EXPOSURE)),
        )
        return strictest(sensitivity for (sensitivity,) in rows)

    def find(self, prefix: str) -> Receipt:
        rows = self._store.by_prefix("receipts", prefix)
        if len(rows) != 1:
            raise NotFound(f"No single receipt has the id {prefix!r}; `waggle receipts` lists them.")
        return _receipt(rows[0])


def _receipt(row: sqlite3.Row) -> Receipt:
    return Receipt.model_validate({**row, "frame_ids": json.loads(row["frame_ids"]), "at": from_micros(row["at"])})
