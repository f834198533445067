"""What a workspace may send, and what it has sent."""

from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from waggle.config import Name
from waggle.egress.policy import Policy
from waggle.egress.receipts import Receipt, Selection
from waggle.sidecar.context import Wired
from waggle.wire import Model

router = APIRouter(tags=["policy"])


class Rule(Model):
    destination: Annotated[Name, Field(max_length=255)]
    action: Literal["allow", "deny", "reset"]


class Change(Model):
    rule: Rule | None = None
    personal: bool | None = None
    excerpts: bool | None = None
    capture: bool | None = None


class Receipts(Model):
    receipts: list[Receipt]


@router.get("/api/workspaces/{workspace_id}/policy")
def show_policy(workspace_id: str, services: Wired) -> Policy:
    return services.policies.of(services.memory.workspaces.get(workspace_id))


@router.patch("/api/workspaces/{workspace_id}/policy")
def change_policy(workspace_id: str, change: Change, services: Wired) -> Policy:
    workspace = services.memory.workspaces.get(workspace_id)
    if rule := change.rule:
        services.policies.set_rule(workspace.id, rule.destination, {"allow": True, "deny": False}.get(rule.action))
    services.policies.update(workspace.id, **change.model_dump(exclude={"rule"}, exclude_none=True))
    return services.policies.of(workspace)


@router.get("/api/workspaces/{workspace_id}/receipts")
def list_receipts(workspace_id: str, services: Wired, limit: Annotated[int, Query(ge=1, le=1000)] = 50) -> Receipts:
    return Receipts(receipts=list(islice(services.receipts.select(Selection(workspace_id)), limit)))


@router.get("/api/receipts/{receipt_id}")
def show_receipt(receipt_id: str, services: Wired) -> Receipt:
    return services.receipts.find(receipt_id)
