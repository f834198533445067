"""Each machine follows its team's log over one stream of server-sent events."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

import msgspec
import psycopg
from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse
from psycopg.rows import DictRow

from waggle.errors import Unauthorized
from waggle.hub.context import Caller, Member, bearer, identify
from waggle.hub.database import OPTIONS, Database
from waggle.hub.governance import standing
from waggle.sidecar.sse import HEARTBEAT_S, event
from waggle.team.protocol import Following

PAGE = 200
GATHER_S = 0.05
"""What is logged within this time is read, and written to each stream, once."""
RETRY_S = 0.5

router = APIRouter(tags=["sync"])


@dataclass
class Lull:
    """The time between two changes to one team's log. Its followers share their reads."""

    over: asyncio.Event = field(default_factory=asyncio.Event)
    reads: dict[int, asyncio.Task[list[DictRow]]] = field(default_factory=dict)


class Tails:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.lulls: defaultdict[str, Lull] = defaultdict(Lull)
        self._changed: set[str] = set()

    async def listen(self) -> None:
        """Hears of what any hub logs. Never returns."""
        while True:
            try:
                async with await psycopg.AsyncConnection.connect(self._db.url, **OPTIONS) as connection:
                    await connection.execute("LISTEN entries")
                    await self._db.pool.check()  # If this connection was lost, so were the others.
                    for team_id in list(self.lulls):
                        self._end_lull(team_id)
                    async for notice in connection.notifies():
                        if notice.payload not in self._changed:
                            self._changed.add(notice.payload)
                            asyncio.get_running_loop().call_later(GATHER_S, self._end_lull, notice.payload)
            except psycopg.OperationalError:
                await asyncio.sleep(RETRY_S)

    async def read(self, team_id: str, lull: Lull, after: int) -> list[DictRow]:
        if after not in lull.reads:
            sql = "SELECT * FROM entries WHERE team_id = %s AND seq > %s ORDER BY seq LIMIT %s"
            lull.reads[after] = asyncio.create_task(self._db.rows(sql, team_id, after, PAGE))
        try:
            return await asyncio.shield(lull.reads[after])
        except psycopg.Error:
            lull.reads.pop(after, None)
            raise

    def _end_lull(self, team_id: str) -> None:
        self._changed.discard(team_id)
        if lull := self.lulls.pop(team_id, None):
            lull.over.set()


@dataclass
class Follower:
    caller: Caller
    token: str
    repositories: set[str]
    sent_up_to: int

    async def events(self, tails: Tails) -> AsyncIterator[str]:
        """Ends when the token is revoked or the database is lost. The sidecar then calls again, and learns which."""
        db, team_id = self.caller.db, self.caller.team_id
        try:
            read_up_to = await db.value("SELECT coalesce(max(seq), 0) FROM entries WHERE team_id = %s", team_id)
            yield await self._standing()
            async for rows in self._backlog(read_up_to):
                yield self._page(rows) or ":\n\n"
            while True:
                lull = tails.lulls[team_id]
                if rows := await tails.read(team_id, lull, read_up_to):
                    read_up_to = rows[-1]["seq"]
                    if any(row["type"] == "standing" and self._may_read(row) for row in rows):
                        yield await self._standing()
                    if page := self._page(rows):
                        yield page
                while len(rows) < PAGE and not lull.over.is_set():
                    try:
                        async with asyncio.timeout(HEARTBEAT_S):
                            await lull.over.wait()
                    except TimeoutError:
                        yield event("heartbeat", "{}")
        except (Unauthorized, psycopg.OperationalError):
            return

    async def _standing(self) -> str:
        self.caller = await identify(self.caller.db, self.token)
        return event("standing", (await standing(self.caller)).model_dump_json())

    async def _backlog(self, up_to: int) -> AsyncIterator[list[DictRow]]:
        after = self.sent_up_to
        while rows := await self.caller.db.rows(
            "SELECT * FROM entries WHERE team_id = %s AND repository = ANY (%s) AND seq > %s AND seq <= %s"
            " ORDER BY seq LIMIT %s",
            *(self.caller.team_id, list(self.repositories), after, up_to, PAGE),
        ):
            await self._standing()  # A long backlog must not outlast a revocation.
            yield rows
            after = rows[-1]["seq"]

    def _page(self, rows: list[DictRow]) -> str | None:
        entries = [
            {
                "seq": row["seq"],
                "author": row["author"],
                "machineId": row["machine_id"],
                "item": msgspec.Raw(row["item"]),
            }
            for row in rows
            if row["repository"] in self.repositories and self._may_read(row)
        ]
        if not entries:
            return None
        after, self.sent_up_to = self.sent_up_to, rows[-1]["seq"]
        return event(
            "page", msgspec.json.encode({"after": after, "upTo": self.sent_up_to, "entries": entries}).decode()
        )

    def _may_read(self, row: DictRow) -> bool:
        return row["readers"] is None or self.caller.member in row["readers"]


@router.post("/stream")
async def follow(following: Following, caller: Member, request: Request) -> StreamingResponse:
    """A `standing` event first and whenever that changes, and a `page` event for new entries."""
    sql = "UPDATE machines SET connected_at = now() WHERE team_id = %s AND id = %s"
    await caller.db.rows(sql, caller.team_id, caller.machine_id)
    follower = Follower(caller, bearer(request), set(following.repositories), following.after)
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(follower.events(request.app.state.tails), media_type="text/event-stream", headers=headers)
