"""Reading the log, as protocol messages and as the feed."""

from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from waggle.memory.terms import query_terms
from waggle.sidecar import sse
from waggle.sidecar.context import Calling, Spend, Wired, check_workspace, json_response
from waggle.signals.log import Activity
from waggle.signals.protocol import Subtype
from waggle.wire import Model, Moment

router, shared = APIRouter(tags=["signals"]), APIRouter(tags=["signals"])

HIVE_LIMIT = 10
TEAM_DEPTH = 300
Name = Annotated[str, Field(min_length=1, max_length=200)]


class MessageFilter(Model):
    subtype: Subtype | None = None
    tool: str | None = None
    team_id: str | None = None
    workspace_id: str | None = None
    reference_id: str | None = None
    recipient: str | None = None
    since: Moment | None = None
    limit: int = Field(default=500, ge=1, le=1000)


class FeedFilter(Model):
    workspace_id: str | None = None
    unacked: bool = False
    limit: int = Field(default=50, ge=1)
    """At most 200 are returned."""


class NewActivity(Model):
    type: Name
    content: str = Field(min_length=1)
    workspace_id: Name | None = None
    metadata: dict[str, Any] | None = None


class HiveQuery(Model):
    workspace_id: str
    topic: str = Field(min_length=1, max_length=1000)
    scope: Literal["all", "team"] = "all"
    """`team` leaves out whatever only this machine has."""


@router.get("/api/waggle-dance/signals")
def list_messages(wanted: Annotated[MessageFilter, Query()], services: Wired) -> Response:
    """Newest first. `total` counts those returned."""
    rows = services.signals.messages(**dict(wanted))
    return json_response({"signals": [msgspec.Raw(row["body"]) for row in rows], "total": len(rows)})


@router.post("/api/waggle-dance/hive-query")
def hive_query(query: HiveQuery, services: Wired) -> Response:
    """The notes, tasks and messages that bear on a topic. The team's are searched here too, so it works offline."""
    workspace, is_team = services.memory.current(query.workspace_id), query.scope == "team"
    depth = TEAM_DEPTH if is_team else HIVE_LIMIT
    notes = [hit.frame for hit in services.memory.search.find(workspace.id, query.topic, depth, notes_only=True)]
    # A stem starts every form of its word, but for the `i` that the stemmer makes of a `y`.
    words = [stem.removesuffix("i") or stem for stem in query_terms(query.topic)[:8]] or [query.topic]
    tasks: list[Model] = [*services.tasks.latest(workspace.id, HIVE_LIMIT, words)]
    messages = [msgspec.json.decode(row["body"]) for row in services.signals.mentioning(words, workspace.id, depth)]
    if is_team:
        services.membership.require(workspace.id)
        notes = [note for note in notes if services.sharing.is_shared(note.id)]
        messages = [message for message in messages if services.membership.is_called(message["teamId"])]
    else:
        tasks += services.records.mentioning(words, workspace.id, HIVE_LIMIT)
    return json_response(
        {
            "entities": [note.model_dump(mode="json") for note in notes[:HIVE_LIMIT]],
            "relatedTasks": [task.model_dump(mode="json") for task in tasks],
            "relatedMessages": messages[:HIVE_LIMIT],
        }
    )


@router.get("/api/waggle/signals")
def list_feed(wanted: Annotated[FeedFilter, Query()], services: Wired) -> Response:
    """Newest first. `total` counts all that match, and a stream resumed from `lastEventId` misses nothing."""
    last = services.feed.last_seq()
    entries, total = services.feed.latest(min(wanted.limit, 200), last, wanted.workspace_id, unread=wanted.unacked)
    return json_response({"signals": entries, "total": total, "lastEventId": last})


@shared.post("/api/waggle/signals", status_code=201)
def add_activity(new: NewActivity, caller: Calling, services: Wired, spend: Spend) -> Response:
    workspace_id = new.workspace_id or caller.workspace_id
    check_workspace(caller, workspace_id or "")
    spend({"signals": 1})
    exposure = services.receipts.exposure(workspace_id or "", caller.destination or "")
    seq = services.signals.report(Activity(new.type, new.content, workspace_id, new.metadata), exposure)
    return json_response(services.feed.after(seq - 1, 1)[0][1], 201)


@router.patch("/api/waggle/signals/{signal_id}/ack")
def acknowledge(signal_id: str, services: Wired) -> dict[str, bool | str]:
    services.feed.acknowledge(signal_id)
    return {"acknowledged": True, "id": signal_id}


@router.get("/api/waggle/stream")
async def follow_feed(
    services: Wired, resumed: sse.LastEventId = None, after: Annotated[int | None, Query(ge=0, lt=2**63)] = None
) -> StreamingResponse:
    """A `signal` event for each new entry of the feed."""
    last = services.feed.last_seq()
    seen = min(last, next(each for each in (resumed, after, last) if each is not None))

    def read() -> tuple[str, bool]:
        nonlocal seen
        text, seen = services.feed_pages.after(seen)
        return text, False

    return sse.follow(services.signals.bell, read)
