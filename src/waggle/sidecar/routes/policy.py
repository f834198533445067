"""What a workspace may send."""

from typing import Literal

from fastapi import APIRouter

from waggle.egress.policy import Defaults, Destination, Policy
from waggle.sidecar.context import Wired
from waggle.wire import Model

router = APIRouter(tags=["policy"])


class Rule(Model):
    destination: Destination
    action: Literal["allow", "deny", "reset"]


class Change(Model):
    rule: Rule | None = None
    personal: bool | None = None
    excerpts: bool | None = None
    capture: bool | None = None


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


@router.get("/api/policy")
def show_defaults(services: Wired) -> Defaults:
    return services.policies.defaults()


@router.put("/api/policy")
def set_defaults(defaults: Defaults, services: Wired) -> Defaults:
    services.policies.set_defaults(defaults)
    return defaults
