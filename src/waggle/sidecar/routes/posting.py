"""Posting signals. Bodies are read with msgspec, so their schemas are given to OpenAPI by hand."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Depends, Query, Request, Response

from waggle.dispatch.signals import Sender
from waggle.errors import TooLarge
from waggle.sidecar.context import Calling, Spend, Wired, json_response
from waggle.sidecar.pace import cost_of_signals
from waggle.signals.protocol import MAX_BATCH, Accepted, Batch, Dispatched, Post

shared = APIRouter(tags=["signals"])

(_POST, _BATCH, _DISPATCHED, _ACCEPTED), SCHEMAS = msgspec.json.schema_components(
    [Post, Batch, Dispatched, Accepted], ref_template="#/components/schemas/{name}"
)


def _sender(
    caller: Calling,
    services: Wired,
    workspace_id: Annotated[str | None, Query(alias="workspaceId", max_length=200)] = None,
    folder: Path | None = None,
) -> Sender:
    """An agent's token says where it works. The user's scripts may say so with `workspaceId` or `folder`."""
    if caller.tool:
        return Sender(caller.workspace_id, caller.destination, caller.tool)
    return Sender(services.memory.workspaces.around(folder).id if folder else workspace_id)


async def _body(request: Request) -> bytes:
    return await request.body()


Sending = Annotated[Sender, Depends(_sender)]
Body = Annotated[bytes, Depends(_body)]


def _documented(request: dict[str, Any], response: dict[str, Any]) -> dict[str, Any]:
    return {
        "requestBody": {"required": True, "content": {"application/json": {"schema": request}}},
        "responses": {"201": {"content": {"application/json": {"schema": response}}}},
    }


@shared.post("/api/waggle-dance/signal", status_code=201, openapi_extra=_documented(_POST, _DISPATCHED))
def post_signal(body: Body, sender: Sending, services: Wired, spend: Spend) -> Response:
    post = msgspec.json.decode(body, type=Post)
    spend(cost_of_signals([post.subtype]))
    (message,) = services.dispatcher.record([post], sender)
    return json_response(Dispatched(True, services.responder.respond(message, sender), message), 201)


@shared.post("/api/waggle-dance/signals", status_code=201, openapi_extra=_documented(_BATCH, _ACCEPTED))
def post_signals(body: Body, sender: Sending, services: Wired, spend: Spend) -> Response:
    """All or none. A batch brings no answers back, but it still delegates."""
    posts = msgspec.json.decode(body, type=Batch).signals
    if len(posts) > MAX_BATCH:
        raise TooLarge(f"A batch holds at most {MAX_BATCH:,} signals; send it in parts.")
    spend(cost_of_signals(post.subtype for post in posts))
    for message in services.dispatcher.record(posts, sender):
        if message.subtype == "task_delegation":
            services.responder.respond(message, sender)
    return json_response(Accepted(len(posts)), 201)
