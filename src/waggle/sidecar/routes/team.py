"""The team: joining it, sharing with it, and its queue."""

from itertools import chain
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import Field

from waggle.client.transport import segment
from waggle.errors import Conflict, Forbidden
from waggle.executor import Access
from waggle.routing.costs import cost_line
from waggle.sidecar.context import Calling, Wired
from waggle.signals.log import GLOBAL
from waggle.team.membership import TeamWorkspace
from waggle.team.protocol import Label, Task
from waggle.team.remotes import remotes
from waggle.team.service import TeamStatus
from waggle.team.sharing import SharedNote
from waggle.wire import Model

router = APIRouter(tags=["team"])

Limit = Annotated[int, Query(ge=1, le=1000)]
HubNoun = Literal["members", "machines", "invitations", "repositories", "policy", "budgets", "audit"]


class Invited(Model):
    url: str
    code: Label
    machine: Label | None = None
    authority: str | None = Field(default=None, max_length=1_000_000)
    """In PEM format: the certificate of a private authority that signed the hub's."""


class Handed(Model):
    sent: bool
    """False if it waits on this machine until the hub can be reached."""


class Settings(Model):
    runner: Access | Literal["off"] | None = None
    agents_post: bool | None = None


class Place(Model):
    remotes: dict[str, str]
    team: TeamWorkspace | None


class Chore(Model):
    prompt: str
    executor_id: Label | None = None
    access: Access = "read-only"


@router.get("/api/team")
def team_status(services: Wired) -> TeamStatus:
    return services.team.status()


@router.post("/api/team", status_code=201)
def join_team(invited: Invited, services: Wired) -> TeamStatus:
    services.team.join(invited.url, invited.code, invited.machine, invited.authority)
    return services.team.status()


@router.delete("/api/team")
def leave_team(services: Wired, force: bool = False) -> TeamStatus:
    services.team.leave(force=force)
    return services.team.status()


@router.post("/api/team/sync")
def sync_team(services: Wired) -> TeamStatus:
    """Ask the hub what holds now, and hand over all that waits."""
    services.sync.refresh()
    services.sync.send()
    return services.team.status()


@router.api_route("/api/team/hub/{noun}", methods=["GET", "POST", "PUT"], include_in_schema=False)
@router.api_route("/api/team/hub/{noun}/{name}", methods=["PUT", "DELETE"], include_in_schema=False)
async def call_hub(noun: HubNoun, request: Request, caller: Calling, services: Wired, name: str = "") -> Response:
    """Administration is the hub's to check and to do. Its own `/openapi.json` describes these routes, under `/v1`."""
    if caller.role != "owner" and request.method != "GET":
        raise Forbidden("The team is administered from the terminal; see `waggle team --help`.")
    path = f"/{noun}/{segment(name)}" if name else f"/{noun}"
    pieces = services.membership.hub.stream(request.method, path, await request.body())
    first = await run_in_threadpool(next, pieces, b"")  # A refusal is raised here, while it can still be answered.
    return StreamingResponse(chain([first], pieces), media_type="application/json")


@router.get("/api/workspaces/{workspace_id}/team")
def show_place(workspace_id: str, services: Wired) -> Place:
    workspace = services.memory.workspaces.get(workspace_id)
    return Place(remotes=remotes(workspace.root), team=services.membership.match(workspace))


@router.patch("/api/workspaces/{workspace_id}/team")
def change_place(workspace_id: str, settings: Settings, services: Wired) -> Place:
    membership = services.membership
    (membership.contributing if settings.runner not in (None, "off") else membership.require)(workspace_id)
    changes = settings.model_dump(by_alias=False, exclude_none=True)
    membership.change(workspace_id, **changes | ({"runner": None} if settings.runner == "off" else {}))
    services.sync.nudge()
    return show_place(workspace_id, services)


@router.get("/api/workspaces/{workspace_id}/team/executors")
def list_unattended_executors(workspace_id: str, services: Wired) -> dict[str, dict[str, str]]:
    """Those that would run the team's tasks, each with who pays."""
    services.membership.contributing(workspace_id)
    services.renew_login_env()
    return {"executors": {each.profile.id: cost_line(each.readiness) for each in services.runner.able(workspace_id)}}


@router.get("/api/workspaces/{workspace_id}/team/notes")
def list_shared_notes(workspace_id: str, services: Wired, limit: Limit = 50) -> dict[str, list[SharedNote]]:
    return {"notes": services.sharing.listed(services.membership.require(workspace_id).workspace_id, limit)}


@router.get("/api/team/notes/{frame_id}")
def show_sharing(frame_id: str, services: Wired) -> dict[str, bool]:
    return {"shared": services.sharing.is_shared(services.memory.shelf.find(frame_id).id)}


@router.put("/api/team/notes/{frame_id}")
def share_note(frame_id: str, services: Wired) -> Handed:
    return Handed(sent=services.team.hand_over(services.sharing.share(services.memory.shelf.find(frame_id))))


@router.delete("/api/team/notes/{frame_id}")
def unshare_note(frame_id: str, services: Wired) -> Handed:
    return Handed(sent=services.team.hand_over(services.sharing.unshare(services.memory.shelf.find(frame_id))))


@router.put("/api/workspaces/{workspace_id}/team/skills/{skill_id}")
def share_skill(workspace_id: str, skill_id: str, services: Wired) -> Handed:
    skill = services.skills.find(skill_id)
    if skill.workspace_id not in (workspace_id, GLOBAL):
        raise Conflict("This skill belongs to another workspace; share it from there.")
    return Handed(sent=services.team.hand_over(services.messages.share_skill(skill, workspace_id)))


@router.delete("/api/workspaces/{workspace_id}/team/skills/{skill_id}")
def unshare_skill(workspace_id: str, skill_id: str, services: Wired) -> Handed:
    skill = services.skills.find(skill_id)
    return Handed(sent=services.team.hand_over(services.messages.unshare_skill(skill, workspace_id)))


@router.get("/api/workspaces/{workspace_id}/team/tasks")
def list_tasks(workspace_id: str, services: Wired, limit: Limit = 50) -> dict[str, list[Task]]:
    return {"tasks": services.tasks.latest(services.membership.require(workspace_id).workspace_id, limit)}


@router.post("/api/workspaces/{workspace_id}/team/tasks", status_code=201)
def add_task(workspace_id: str, chore: Chore, services: Wired) -> Task:
    task_id = services.tasks.add(workspace_id, **dict(chore))
    sent = services.team.hand_over(task_id)
    task = services.tasks.find(task_id)
    return task.model_copy(update={"status": "queued"}) if sent and task.status == "unsent" else task


@router.get("/api/team/tasks/{task_id}")
def show_task(task_id: str, services: Wired) -> Task:
    return services.tasks.find(task_id)


@router.post("/api/team/tasks/{task_id}/{action}")
def decide_task(task_id: str, action: Literal["retry", "cancel"], services: Wired) -> Task:
    """Unless the task has yet to be sent, both need the hub, which alone knows whether a runner has it."""
    task = services.tasks.find(task_id)
    if action == "cancel" and services.tasks.cancel_unsent(task):
        return services.tasks.find(task.id)
    services.sync.send()
    return Task.model_validate_json(services.membership.hub.call("POST", f"/tasks/{task.id}/{action}"))
