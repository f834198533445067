"""The record of what went to whom. Each receipt is hashed with the one before, so that an edit or a gap shows."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from waggle.errors import NotFound
from waggle.memory.frames import Frame, Sensitivity, strictest
from waggle.store import Store, from_micros, to_micros
from waggle.wire import Model, new_id, now, sha256

EXPOSURE = timedelta(days=1)
PAGE = 500
_LINKED = ("id", "workspace_id", "destination", "path", "frame_ids", "sensitivity", "hash", "at", "run_id")


class Receipt(Model):
    id: str
    workspace_id: str
    destination: str
    path: str
    """The way that it left, such as `brief`, `hook` or `recall`."""
    frame_ids: list[str]
    sensitivity: Sensitivity
    """The strictest among its frames."""
    hash: str
    at: datetime
    run_id: str | None
    link: str
    text: str | None
    """What was sent. None once one of its frames is forgotten, or it is older than is kept."""


class Verdict(Model):
    ok: bool
    count: int
    head: str
    """The last link. Written down elsewhere, it vouches for every receipt up to now."""
    problem: str | None = None


@dataclass(frozen=True)
class Selection:
    workspace_id: str | None = None
    destination: str | None = None
    frame_id: str | None = None
    since: datetime | None = None


class Receipts:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(
        self, text: str, frames: Sequence[Frame], workspace_id: str, destination: str, path: str, run_id: str | None
    ) -> None:
        frame_ids, sensitivity = json.dumps([frame.id for frame in frames]), strictest(f.sensitivity for f in frames)
        linked = (
            new_id(),
            workspace_id,
            destination,
            path,
            frame_ids,
            sensitivity,
            sha256(text),
            to_micros(now()),
            run_id,
        )
        with self._store.transaction():
            link = _link(self._head(), linked)
            sql = f"INSERT INTO receipts ({', '.join(_LINKED)}, link, text) VALUES ({'?, ' * len(_LINKED)}?, ?)"
            self._store.change(sql, *linked, link, text)
            self._store.change("INSERT OR REPLACE INTO facts VALUES ('last_receipt', ?)", link)

    def select(self, selection: Selection) -> Iterator[Receipt]:
        """Newest first, read a page at a time."""
        before = 2**62
        while rows := self._store.rows(
            "SELECT * FROM receipts WHERE seq < ? AND workspace_id = coalesce(?, workspace_id)"
            " AND destination = coalesce(?, destination) AND instr(frame_ids, ?) AND at >= ? ORDER BY seq DESC LIMIT ?",
            *(
                before,
                selection.workspace_id,
                selection.destination,
                f'"{selection.frame_id}' if selection.frame_id else "[",
            ),
            *(to_micros(selection.since) if selection.since else 0, PAGE),
        ):
            yield from map(_receipt, rows)
            before = rows[-1]["seq"]

    def after(self, seq: int, limit: int) -> list[tuple[int, Receipt]]:
        """Oldest first, each with its `seq`."""
        rows = self._store.rows("SELECT * FROM receipts WHERE seq > ? ORDER BY seq LIMIT ?", seq, limit)
        return [(row["seq"], _receipt(row)) for row in rows]

    def find(self, prefix: str) -> Receipt:
        rows = self._store.by_prefix("receipts", prefix)
        if len(rows) != 1:
            raise NotFound(f"No single receipt has the id {prefix!r}; `waggle receipts` lists them.")
        return _receipt(rows[0])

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

    def verify(self) -> Verdict:
        link, count, seq = "", 0, 0
        with self._store.snapshot():
            while rows := self._store.rows("SELECT * FROM receipts WHERE seq > ? ORDER BY seq LIMIT ?", seq, PAGE):
                for row in rows:
                    intact = row["text"] is None or sha256(row["text"]) == row["hash"]
                    if not intact or row["link"] != _link(link, [row[name] for name in _LINKED]):
                        problem = f"Receipt {row['id']} has been changed, or the one before it removed."
                        return Verdict(ok=False, count=count, head=link, problem=problem)
                    link, count, seq = row["link"], count + 1, row["seq"]
            if link != self._head():
                return Verdict(ok=False, count=count, head=link, problem="The latest receipts have been removed.")
        return Verdict(ok=True, count=count, head=link)

    def _head(self) -> str:
        return self._store.value("SELECT value FROM facts WHERE name = 'last_receipt'") or ""


def _link(previous: str, linked: Sequence[object]) -> str:
    return sha256(json.dumps([previous, *linked]))


def _receipt(row: sqlite3.Row) -> Receipt:
    return Receipt.model_validate({**row, "frame_ids": json.loads(row["frame_ids"]), "at": from_micros(row["at"])})
