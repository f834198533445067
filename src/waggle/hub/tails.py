"""Reads each team's new entries once, whichever hub logged them, and deals them out to this hub's streams."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import psycopg
from psycopg.rows import DictRow

from waggle.hub.database import OPTIONS, Database

PAGE = 200
GATHER_S = 0.05
"""What is logged within this time is read, and written to each stream, once."""
RETRY_S = 0.5
MAX_UNREAD = 5000


@dataclass(eq=False)
class Inbox:
    starts_after: int
    rows: list[DictRow] = field(default_factory=list)
    filled: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def overflowed(self) -> bool:
        """Its reader is too slow to keep entries for, and must catch up from the database."""
        return len(self.rows) >= MAX_UNREAD


@dataclass
class _Tail:
    read_up_to: int
    inboxes: defaultdict[str, set[Inbox]] = field(default_factory=lambda: defaultdict(set))
    """By repository. An entry that is about no repository is for every inbox."""


class Tails:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._own = Database(db.url, connections=1)
        """So that delivery does not wait in line behind a rush of requests."""
        self._tails: dict[str, _Tail] = {}
        self._changed: set[str] = set()
        self._woken = asyncio.Event()

    @asynccontextmanager
    async def follow(self, team_id: str, repositories: Collection[str]) -> AsyncIterator[Inbox]:
        last = await self._db.value("SELECT coalesce(max(seq), 0) FROM entries WHERE team_id = %s", team_id)
        tail = self._tails.setdefault(team_id, _Tail(last))
        inbox = Inbox(tail.read_up_to)
        for name in ("", *repositories):
            tail.inboxes[name].add(inbox)
        self._wake([team_id])
        try:
            yield inbox
        finally:
            for name in ("", *repositories):
                tail.inboxes[name].discard(inbox)
            if not tail.inboxes[""]:
                del self._tails[team_id]

    async def listen(self) -> None:
        while True:
            try:
                async with await psycopg.AsyncConnection.connect(self._db.url, **OPTIONS) as connection:
                    await connection.execute("LISTEN entries")
                    await self._db.pool.check()  # If this connection was lost, so were the others.
                    self._wake(self._tails)
                    async for notice in connection.notifies():
                        self._wake([notice.payload])
            except psycopg.OperationalError:
                await asyncio.sleep(RETRY_S)

    async def deal(self) -> None:
        async with self._own.pool:
            await self._keep_dealing()

    async def _keep_dealing(self) -> None:
        while True:
            await self._woken.wait()
            self._woken.clear()
            changed, self._changed = self._changed, set()
            try:
                for team_id in changed:
                    await self._deal(team_id)
                await asyncio.sleep(GATHER_S)
            except psycopg.OperationalError:
                self._wake(changed)
                await asyncio.sleep(RETRY_S)

    async def _deal(self, team_id: str) -> None:
        if not (tail := self._tails.get(team_id)):
            return
        sql = "SELECT * FROM entries WHERE team_id = %s AND seq > %s ORDER BY seq LIMIT %s"
        rows = await self._own.rows(sql, team_id, tail.read_up_to, PAGE)
        for row in rows:
            tail.read_up_to = row["seq"]
            for inbox in tail.inboxes.get(row["repository"], ()):
                if not inbox.overflowed:
                    inbox.rows.append(row)
                    inbox.filled.set()
        if len(rows) == PAGE:
            self._wake([team_id])

    def _wake(self, team_ids: Collection[str]) -> None:
        self._changed.update(team_ids)
        self._woken.set()
