"""Each machine follows its team's log over one stream of server-sent events."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass

import msgspec
import psycopg
from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse
from psycopg.rows import DictRow

from waggle.errors import Unauthorized
from waggle.hub.context import Caller, Member, bearer, identify
from waggle.hub.governance import standing
from waggle.hub.tails import PAGE, Tails
from waggle.sidecar.sse import HEARTBEAT_S, event
from waggle.team.protocol import Following

_HEARTBEAT = event("heartbeat", "{}")

router = APIRouter(tags=["sync"])


@dataclass
class Follower:
    caller: Caller
    token: str
    repositories: set[str]
    sent_up_to: int

    async def events(self, tails: Tails) -> AsyncIterator[str]:
        """Ends if the token is revoked, the database lost or the reader too slow. The sidecar then calls again."""
        with contextlib.suppress(Unauthorized, psycopg.OperationalError):
            async with tails.follow(self.caller.team_id, self.repositories) as inbox:
                yield await self._standing()
                async for rows in self._backlog(inbox.starts_after):
                    yield self._page(rows) or _HEARTBEAT
                while not inbox.overflowed:
                    rows, inbox.rows = inbox.rows, []
                    inbox.filled.clear()
                    if any(row["type"] == "standing" and self._may_read(row) for row in rows):
                        yield await self._standing()
                    if page := self._page(rows):
                        yield page
                    try:
                        async with asyncio.timeout(HEARTBEAT_S):
                            await inbox.filled.wait()
                    except TimeoutError:
                        yield _HEARTBEAT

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
            if row["repository"] and row["seq"] > self.sent_up_to and self._may_read(row)
        ]
        if not entries:
            return None
        self.sent_up_to = rows[-1]["seq"]
        return event("page", msgspec.json.encode({"upTo": self.sent_up_to, "entries": entries}).decode())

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
