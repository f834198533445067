"""What has been sent."""

from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import Field

from waggle.config import Name
from waggle.egress import audit
from waggle.egress.receipts import Receipt, Selection, Verdict
from waggle.sidecar.context import Wired
from waggle.wire import Model, Moment

router = APIRouter(tags=["receipts"])


class Wanted(Model):
    workspace_id: str | None = None
    destination: Name | None = None
    frame_id: str | None = None
    since: Moment | None = None
    limit: int | None = Field(default=None, ge=1, le=2**31)
    format: Literal["json", "csv"] = "json"


@router.get("/api/receipts")
def list_receipts(wanted: Annotated[Wanted, Query()], services: Wired) -> StreamingResponse:
    """Newest first, as `{receipts: [Receipt]}` or as CSV."""
    selection = Selection(wanted.workspace_id, wanted.destination, wanted.frame_id, wanted.since)
    receipts = islice(services.receipts.select(selection), wanted.limit)
    if wanted.format == "csv":
        names = {each.id: each.name for each in services.memory.workspaces.all()}
        return StreamingResponse(audit.as_csv(receipts, names), media_type="text/csv")
    return StreamingResponse(audit.as_json(receipts), media_type="application/json")


@router.get("/api/receipts/verify")
def verify_receipts(services: Wired) -> Verdict:
    return services.receipts.verify()


@router.get("/api/receipts/{receipt_id}")
def show_receipt(receipt_id: str, services: Wired) -> Receipt:
    return services.receipts.find(receipt_id)
