"""Handing the person's own session to another tool. A run is handed over as its continuation."""

from pathlib import Path

from fastapi import APIRouter
from pydantic import Field

from waggle.dispatch.handoffs.candidates import Candidate, Candidates
from waggle.dispatch.handoffs.openings import Opening, check_not_empty
from waggle.dispatch.hooks.taking_over import taking_over
from waggle.dispatch.proposal import Egress, Proposal, as_item
from waggle.dispatch.request import Request
from waggle.errors import Conflict
from waggle.executor import Access
from waggle.sidecar.context import Wired, WithEnv
from waggle.sidecar.routes.tools import Pid
from waggle.sidecar.services import Services
from waggle.tools import find_tool
from waggle.tools.host import Host
from waggle.wire import Model

router = APIRouter(tags=["handoffs"])


class LatestSessions(Model):
    sessions: list[Candidate]


class Handover(WithEnv):
    workspace_id: str
    session_id: str = Field(min_length=1)
    """Or the start of one."""
    to: str = Field(min_length=1)
    cwd: Path | None = None
    """Where to go on if the session's own folder is not known."""


class ToRun(Handover):
    access: Access = "read-only"


class ToOpen(Handover):
    remove_frame_ids: list[str] = Field(default=[], max_length=100)


class ConfirmedOpening(ToOpen):
    hash: str
    """That of the preview."""
    caller_pid: Pid
    """The process that will become the tool. The handoff's file goes when it ends."""


class OpeningPreview(Model):
    name: str
    folder: Path
    egress: Egress
    message: str
    hash: str


class Arguments(Model):
    args: list[str]


@router.get("/api/workspaces/{workspace_id}/sessions")
def list_latest_sessions(workspace_id: str, services: Wired) -> LatestSessions:
    """The latest of the person's own sessions, and any that were active beside it."""
    return LatestSessions(sessions=Candidates(services.store).latest(services.memory.workspaces.get(workspace_id).id))


@router.post("/api/handoffs/proposal")
def propose_handoff(ask: ToRun, services: Wired) -> Proposal:
    """A proposal for a supervised run that goes on with the session."""
    session_id, folder = _session(ask, services)
    request = Request(
        workspace_id=ask.workspace_id,
        prompt=taking_over(session_id),
        continues_session=session_id,
        preferred_executor_id=ask.to,
        access=ask.access,
        cwd=folder,
    )
    proposal = services.proposals.propose(request, ask.environment(services))
    try:
        if proposal.selected:
            check_not_empty(proposal.egress.handoff, proposal.egress.withheld, proposal.selected.name)
    except Conflict:
        services.plans.reject(proposal.route_decision_id)
        raise
    return proposal


@router.post("/api/handoffs/preview")
def preview_opening(ask: ToOpen, services: Wired) -> OpeningPreview:
    """What opening the tool in a terminal would send."""
    opening = _plan(ask, services)
    egress = Egress(
        destination=opening.audience.destination,
        handoff=list(map(as_item, opening.screening.passed)),
        withheld=opening.screening.withheld,
    )
    return OpeningPreview(
        name=opening.tool.name, folder=opening.folder, egress=egress, message=opening.text, hash=opening.hash
    )


@router.post("/api/handoffs/open")
def confirm_opening(ask: ConfirmedOpening, services: Wired) -> Arguments:
    """Writes the receipt, and returns the arguments to launch the tool with. 409 unless the preview still holds."""
    return Arguments(args=services.openings.confirm(_plan(ask, services), ask.hash, ask.caller_pid))


def _session(ask: Handover, services: Services) -> tuple[str, Path]:
    workspace = services.memory.workspaces.get(ask.workspace_id)
    session = Candidates(services.store).find(workspace.id, ask.session_id)
    return session.id, session.folder or ask.cwd or workspace.root


def _plan(ask: ToOpen, services: Services) -> Opening:
    host = Host(ask.environment(services), login_path=services.login_env.get("PATH", ""))
    tool, names = find_tool(ask.to), services.config().destinations
    return services.openings.plan(ask.workspace_id, *_session(ask, services), tool, host, names, ask.remove_frame_ids)
