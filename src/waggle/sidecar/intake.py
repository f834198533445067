"""The two routes that post signals, as plain ASGI: going through FastAPI would triple what a post costs."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from waggle.dispatch.responses import acknowledgement
from waggle.dispatch.signals import MERELY_RECORDED, Sender
from waggle.errors import BadInput, TooLarge
from waggle.sidecar.auth import MAX_BODY_BYTES, Caller
from waggle.sidecar.explanations import explain
from waggle.sidecar.services import Services
from waggle.signals.protocol import Message, Post

ONE, MANY = "/api/waggle-dance/signal", "/api/waggle-dance/signals"
MAX_BATCH = 1000
USER = Sender()


class Batch(msgspec.Struct):
    signals: list[Post]


class Dispatched(msgspec.Struct):
    dispatched: bool
    response: str
    message: Message


_decode_one, _decode_many = msgspec.json.Decoder(Post).decode, msgspec.json.Decoder(Batch).decode
_encode = msgspec.json.Encoder().encode


class Intake:
    def __init__(self, app: ASGIApp, services: Services) -> None:
        self._app = app
        self._services = services
        self._waiting: list[tuple[Post, asyncio.Future[Message]]] = []

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST" or scope["path"] not in (ONE, MANY):
            await self._app(scope, receive, send)
            return
        try:
            body = await _read(receive)
            answer = _encode(await (self._one if scope["path"] == ONE else self._many)(scope, body))
        except Exception as error:
            await explain(error)(scope, receive, send)
            return
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(answer))]
        await send({"type": "http.response.start", "status": 201, "headers": headers})
        await send({"type": "http.response.body", "body": answer})

    async def _one(self, scope: Scope, body: bytes) -> Dispatched:
        post = _decode_one(body)
        if post.subtype in MERELY_RECORDED and not scope["query_string"] and scope["caller"].tool is None:
            message = await self._join_commit(post)
            return Dispatched(True, acknowledgement(message), message)

        def dispatch() -> Dispatched:
            sender = self._sender(scope)
            (message,) = self._services.dispatcher.record([post], sender)
            return Dispatched(True, self._services.responder.respond(message, sender), message)

        return await run_in_threadpool(dispatch)

    async def _many(self, scope: Scope, body: bytes) -> dict[str, int]:
        def dispatch() -> int:
            posts, sender = _decode_many(body).signals, self._sender(scope)
            if len(posts) > MAX_BATCH:
                raise TooLarge(f"A batch holds at most {MAX_BATCH:,} signals; send it in parts.")
            for message in self._services.dispatcher.record(posts, sender):
                if message.subtype == "task_delegation":  # A batch brings no answers back, but it still delegates.
                    self._services.responder.respond(message, sender)
            return len(posts)

        return {"accepted": await run_in_threadpool(dispatch)}

    def _sender(self, scope: Scope) -> Sender:
        """An agent's token says where it works. The user's scripts say so with `?workspaceId=` or `?folder=`."""
        caller: Caller = scope["caller"]
        if caller.tool:
            return Sender(caller.workspace_id, caller.destination, caller.tool)
        match parse_qs(scope["query_string"].decode()):
            case {"workspaceId": [workspace_id, *_]}:
                return Sender(workspace_id[:200])
            case {"folder": [folder, *_]}:
                return Sender(self._services.memory.workspaces.around(Path(folder)).id)
        return USER

    def _join_commit(self, post: Post) -> asyncio.Future[Message]:
        """Posts that arrive in one turn of the event loop share a scan for secrets and a transaction."""
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._commit_waiting)
        stored: asyncio.Future[Message] = loop.create_future()
        self._waiting.append((post, stored))
        return stored

    def _commit_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        self._commit([each for each in waiting if not each[1].cancelled()])

    def _commit(self, waiting: Sequence[tuple[Post, asyncio.Future[Message]]]) -> None:
        try:
            messages = self._services.dispatcher.record([post for post, _ in waiting], USER)
        except Exception as error:
            for each in waiting:
                if len(waiting) > 1 and isinstance(error, BadInput | TooLarge):
                    self._commit([each])  # One bad post must not fail its neighbours.
                else:
                    each[1].set_exception(error)
        else:
            for (_, stored), message in zip(waiting, messages, strict=True):
                stored.set_result(message)


async def _read(receive: Receive) -> bytes:
    event = await receive()
    if not event.get("more_body"):
        return bytes(event.get("body", b""))
    body = bytearray(event["body"])
    while event.get("more_body"):
        event = await receive()
        body += event.get("body", b"")
        if len(body) > MAX_BODY_BYTES:
            raise TooLarge(f"The request is over {MAX_BODY_BYTES >> 20} MB; send it in parts.")
    return bytes(body)


def describe(document: dict[str, Any]) -> None:
    """Add these routes to the OpenAPI document."""
    (post, batch, dispatched), schemas = msgspec.json.schema_components(
        [Post, Batch, Dispatched], ref_template="#/components/schemas/{name}"
    )
    document["components"]["schemas"] |= schemas
    for path, summary, body, answer in ((ONE, "Post Signal", post, dispatched), (MANY, "Post Signals", batch, {})):
        document["paths"].setdefault(path, {})["post"] = {
            "tags": ["signals"],
            "summary": summary,
            "requestBody": {"required": True, "content": {"application/json": {"schema": body}}},
            "responses": {"201": {"description": "Stored", "content": {"application/json": {"schema": answer}}}},
        }
