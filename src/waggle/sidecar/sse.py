"""Server-sent events over a log in the store."""

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import Annotated

from fastapi import Header
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from waggle.bell import Bell
from waggle.errors import Unavailable

HEARTBEAT_S = 15
MAX_STREAMS = 500
"""Under the usual limit of 1,024 open files, so that commands and the store still have some."""

LastEventId = Annotated[int | None, Header(alias="Last-Event-ID", ge=0, lt=2**63)]
Read = Callable[[], tuple[str, bool]]
"""Gives the events that are new since the last call, and whether they are the last."""


class EventStream(StreamingResponse):
    media_type = "text/event-stream"
    _open = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if EventStream._open >= MAX_STREAMS:
            raise Unavailable(f"{MAX_STREAMS} streams are open already; close some, and try again.")
        EventStream._open += 1
        try:
            await super().__call__(scope, receive, send)
        finally:
            EventStream._open -= 1


def event(name: str, json: str, number: int | None = None) -> str:
    return ("" if number is None else f"id: {number}\n") + f"event: {name}\ndata: {json}\n\n"


def follow(bell: Bell, read: Read) -> StreamingResponse:
    async def events() -> AsyncIterator[str]:
        with bell.listen() as rung:
            yield event("connected", "{}")
            while True:
                rung.clear()
                text, last = read()
                if text:
                    yield text
                if last:
                    return
                try:
                    async with asyncio.timeout(HEARTBEAT_S):
                        await (asyncio.sleep(0) if text else rung.wait())
                except TimeoutError:
                    yield ":heartbeat\n\n"

    return EventStream(events(), headers={"Cache-Control": "no-store"})
