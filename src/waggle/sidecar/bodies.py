"""Bounds the memory that requests' bodies can take, before anything parses them."""

import asyncio
from contextlib import AsyncExitStack

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from waggle.errors import TooLarge, Unavailable, WaggleError
from waggle.sidecar.explanations import explain
from waggle.wire import holds_over

MAX_VALUES = 200_000
LARGE_BYTES = 2**20
LARGE_AT_ONCE = 2
ARRIVAL_S = 60


class Bodies:
    """Large ones take turns. Those that wait stay in their senders' sockets."""

    def __init__(self, app: ASGIApp, max_bytes: int) -> None:
        self._app = app
        self._max_bytes = max_bytes
        self._turns = asyncio.Semaphore(LARGE_AT_ONCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        declared_bytes = int(headers.get(b"content-length", 0))
        if declared_bytes <= MAX_VALUES and b"transfer-encoding" not in headers:
            return await self._app(scope, receive, send)

        async def receive_again() -> Message:
            return {"type": "http.request", "body": unread.pop()} if unread else await receive()

        async def give_way_and_send(message: Message) -> None:
            await turn.aclose()  # The answer may be a stream that never ends.
            await send(message)

        async with AsyncExitStack() as turn:
            try:
                self._check_size(declared_bytes)
                unread = [await self._read(Request(scope, receive), turn)]
            except WaggleError as error:
                await explain(error)(scope, receive, send)
            except ClientDisconnect:
                pass
            else:
                await self._app(scope, receive_again, give_way_and_send)

    async def _read(self, request: Request, turn: AsyncExitStack) -> bytes:
        body = bytearray()
        try:
            async with asyncio.timeout(ARRIVAL_S):
                async for piece in request.stream():
                    if len(body) <= LARGE_BYTES < len(body) + len(piece):
                        await turn.enter_async_context(self._turns)
                    body += piece
                    self._check_size(len(body))
        except TimeoutError:
            raise Unavailable(f"The request could not be read in {ARRIVAL_S} s; send it again, or in parts.") from None
        if holds_over(whole := bytes(body), MAX_VALUES):
            raise TooLarge(f"The request holds over {MAX_VALUES:,} values; send it in parts.")
        return whole

    def _check_size(self, size_bytes: int) -> None:
        if size_bytes > self._max_bytes:
            raise TooLarge(f"The request is over {self._max_bytes >> 20} MB; send it in parts.")
