"""Proposing, previewing, confirming and rejecting."""

from fastapi import APIRouter
from pydantic import Field

from waggle.dispatch.continuing import continuation
from waggle.dispatch.delegation import Delegator, RuledProposal
from waggle.dispatch.proposal import Proposal
from waggle.dispatch.request import Request
from waggle.executor import Access
from waggle.sidecar.context import Calling, Spend, Wired, WithEnv, check_workspace
from waggle.sidecar.routes.runs import OneRun
from waggle.wire import Model
from waggle.workflows.auto.service import Explained

router, shared = APIRouter(tags=["proposals"]), APIRouter(tags=["proposals"])


class Ask(Request, WithEnv):
    only_propose: bool = False
    """From an agent: start nothing, even if a rule would take it."""


class Offer(WithEnv):
    at_terminal: bool = False
    """A person asks, so it is no part of a loop."""
    detached: bool = False


class Choice(WithEnv):
    executor_id: str | None = None
    remove_frame_ids: list[str] = Field(default=[], max_length=100)
    allow_write: bool = False
    detached: bool = False
    """Nobody is watching, so the desktop is told when it ends."""


class Preview(Model):
    proposal: Proposal
    message: str


class DirectRun(WithEnv):
    tool_id: str = Field(min_length=1)
    workspace_id: str
    prompt: str
    access: Access = "read-only"
    allow_write: bool = False


class FollowUp(WithEnv):
    message: str | None = None
    executor_id: str | None = None


class WaitingProposals(Model):
    proposals: list[Explained]


@shared.post("/api/route-proposals")
def propose(ask: Ask, caller: Calling, services: Wired, spend: Spend) -> RuledProposal | Proposal:
    """Yours starts nothing. An agent's starts at once if a rule of auto mode takes it, as its `auto` then says."""
    check_workspace(caller, ask.workspace_id)
    request = Request.model_validate(ask.model_dump(include=set(Request.model_fields)))
    if caller.tool is None:
        return services.proposals.propose(request, ask.environment(services))
    spend({"proposals": 1})
    # An agent picks neither the programs that are probed, nor the folder or the earlier work that is read.
    request = request.model_copy(update=dict.fromkeys(("cwd", "continues", "continues_session")))
    delegator = Delegator(caller.tool, caller.tool, caller.destination)
    return services.auto.taking.delegate(request, delegator, only_propose=ask.only_propose)


@router.get("/api/workspaces/{workspace_id}/proposals")
def list_waiting(workspace_id: str, services: Wired) -> WaitingProposals:
    return WaitingProposals(proposals=services.auto.waiting(workspace_id))


@router.post("/api/route-proposals/{proposal_id}/auto")
def offer_to_rules(proposal_id: str, offer: Offer, services: Wired) -> RuledProposal:
    """Start it if a rule of auto mode takes it. Otherwise it stays open."""
    env = offer.environment(services)
    return services.auto.taking.take(proposal_id, env, at_terminal=offer.at_terminal, detached=offer.detached)


@router.post("/api/route-proposals/{proposal_id}/renew")
def renew(proposal_id: str, services: Wired, caller: WithEnv = WithEnv()) -> RuledProposal:
    return services.auto.renew(proposal_id, caller.environment(services))


@router.post("/api/route-proposals/{proposal_id}/preview")
def preview(proposal_id: str, services: Wired, choice: Choice = Choice()) -> Preview:
    proposal, message = services.proposals.preview(proposal_id, choice.executor_id, choice.remove_frame_ids)
    return Preview(proposal=proposal, message=message)


@router.post("/api/route-proposals/{proposal_id}/confirm", status_code=202)
def confirm(proposal_id: str, services: Wired, choice: Choice = Choice()) -> OneRun:
    env = choice.environment(services)
    run = services.proposals.confirm(
        proposal_id,
        env,
        choice.executor_id,
        choice.remove_frame_ids,
        allow_write=choice.allow_write,
        unattended=choice.detached,
    )
    return OneRun(run=run)


@router.post("/api/route-proposals/{proposal_id}/reject")
def reject(proposal_id: str, services: Wired) -> dict[str, str]:
    services.plans.reject(proposal_id)
    return {"status": "rejected"}


@router.post("/api/runs/{run_id}/continuation")
def propose_continuation(run_id: str, follow_up: FollowUp, services: Wired) -> Proposal:
    """A proposal to go on with a run: with a new message, on another executor, or both."""
    request = continuation(services.records.find(run_id), follow_up.message, follow_up.executor_id)
    return services.proposals.propose(request, follow_up.environment(services))


@router.post("/api/runs/{run_id}/wait", status_code=202)
def wait_for_limit(run_id: str, services: Wired, caller: WithEnv = WithEnv()) -> OneRun:
    return OneRun(run=services.waits.begin(services.records.find(run_id), caller.environment(services)))


@router.post("/api/tools/run", status_code=202)
def run_directly(ask: DirectRun, services: Wired) -> OneRun:
    """A proposal and its confirmation in one call."""
    env = ask.environment(services)
    request = Request(
        workspace_id=ask.workspace_id, prompt=ask.prompt, access=ask.access, preferred_executor_id=ask.tool_id
    )
    proposal_id = services.proposals.propose(request, env).route_decision_id
    return OneRun(run=services.proposals.confirm(proposal_id, env, allow_write=ask.allow_write))
