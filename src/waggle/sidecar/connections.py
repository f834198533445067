"""Bounds what a connection can cost before its token is looked at. uvicorn's parser keeps whatever it is sent."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 2**17
"""Beyond the read in which a request begins."""
MAX_PIPELINED = 1000
SILENT_S = 60


class BoundedConnection(HttpToolsProtocol):
    _head_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.timeout_keep_alive_task = self.loop.call_later(SILENT_S, self.timeout_keep_alive_handler)

    def data_received(self, data: bytes | memoryview) -> None:
        request = self.scope
        self._head_bytes += len(data)
        super().data_received(data)
        if self.scope is not request:
            self._head_bytes = 0
        if self._head_bytes > MAX_HEAD_BYTES or len(self.pipeline) > MAX_PIPELINED:
            self.transport.abort()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)
