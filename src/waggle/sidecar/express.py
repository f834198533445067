"""An express lane for the commonest request: the user's scripts posting signals that only have to be recorded.

It answers from the HTTP parser's callbacks, because an ASGI round costs more than storing the signal does. Posts that
arrive together share one scan for secrets and one transaction. Whatever is at all unusual, any error or secret
included, is replayed through the ordinary route, so nothing is decided here.
"""

import asyncio
from typing import ClassVar

import msgspec
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from waggle.dispatch.responses import acknowledgement
from waggle.dispatch.signals import MERELY_RECORDED, Dispatcher, Sender
from waggle.sidecar.auth import Doorkeeper
from waggle.sidecar.connections import BoundedConnection
from waggle.signals.protocol import MAX_BATCH, Accepted, Batch, Dispatched, Message, Post

ONE, MANY = b"/api/waggle-dance/signal", b"/api/waggle-dance/signals"
MAX_BODY_BYTES = 2**18
MAX_REMEMBERED_HEADS = 4096

_CREATED = b"HTTP/1.1 201 Created\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%b"
_decode_one, _decode_many = msgspec.json.Decoder(Post).decode, msgspec.json.Decoder(Batch).decode
_encode = msgspec.json.Encoder().encode


class Lane:
    def __init__(self, doorkeeper: Doorkeeper, dispatcher: Dispatcher) -> None:
        self._doorkeeper = doorkeeper
        self._dispatcher = dispatcher
        self._admitted: set[tuple[tuple[bytes, bytes], ...]] = set()
        self._posts: list[Post] = []
        self._waiting: list[tuple[Connection, slice]] = []
        """Who waits for an answer, and which of the posts are theirs."""

    def protocol(self) -> type[HttpToolsProtocol]:
        return type("LaneConnection", (Connection,), {"lane": self})

    def admits(self, headers: list[tuple[bytes, bytes]]) -> bool:
        if (head := tuple(headers)) not in self._admitted:
            named = dict(headers)
            is_small = int(named.get(b"content-length", MAX_BODY_BYTES)) < MAX_BODY_BYTES
            if not is_small or b"expect" in named or not self._doorkeeper.is_owner(named):
                return False
            if len(self._admitted) >= MAX_REMEMBERED_HEADS:
                self._admitted.clear()
            self._admitted.add(head)
        return True

    def join(self, posts: list[Post], connection: Connection) -> None:
        if not self._posts:
            asyncio.get_running_loop().call_soon(self.commit)
        self._waiting.append((connection, slice(len(self._posts), len(self._posts) + len(posts))))
        self._posts += posts
        if len(self._posts) >= MAX_BATCH:
            self.commit()

    def commit(self) -> None:
        posts, waiting = self._posts, self._waiting
        self._posts, self._waiting = [], []
        try:
            messages = self._dispatcher.record(posts, Sender(), in_haste=True) if posts else []
        except Exception:
            for connection, _ in waiting:
                connection.replay()
        else:
            for connection, theirs in waiting:
                connection.answer(messages[theirs])


class Connection(BoundedConnection):
    lane: ClassVar[Lane]
    _body: bytes | None = None
    """Set from the end of an express request's headers until it is answered."""

    def on_message_begin(self) -> None:
        if self._body is not None:  # A pipelining client must get its answers in order.
            self.lane.commit()
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        is_idle = (self.cycle is None or self.cycle.response_complete) and not self.flow.write_paused
        is_post = self.url in (ONE, MANY) and self.parser.get_method() == b"POST" and self.parser.should_keep_alive()
        if is_idle and is_post and self.lane.admits(self.headers):
            self._body = b""
        else:
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        if self._body is None:
            super().on_body(body)
        else:
            self._body, self._head_bytes = self._body + body, 0

    def on_message_complete(self) -> None:
        if self._body is None:
            super().on_message_complete()
            return
        try:
            posts = [_decode_one(self._body)] if self.url == ONE else _decode_many(self._body).signals
        except ValueError, RecursionError:
            posts = []
        if 0 < len(posts) <= MAX_BATCH and {post.subtype for post in posts} <= MERELY_RECORDED:
            self.lane.join(posts, self)
        else:
            self.replay()

    def answer(self, messages: list[Message]) -> None:
        self._body, first = None, messages[0]
        body = _encode(Dispatched(True, acknowledgement(first), first) if self.url == ONE else Accepted(len(messages)))
        if not self.transport.is_closing():
            self.transport.write(_CREATED % (len(body), body))

    def replay(self) -> None:
        body, self._body = self._body or b"", None
        if not self.transport.is_closing():
            super().on_headers_complete()
            super().on_body(body)
            super().on_message_complete()
