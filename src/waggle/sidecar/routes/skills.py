"""Skills that agents have shared, and the links between workspaces' mailboxes."""

from pathlib import Path

from fastapi import APIRouter

from waggle.dispatch.proposal import Proposal
from waggle.egress.gate import Audience
from waggle.errors import Conflict
from waggle.executor import UNKNOWN
from waggle.memory.places import locate
from waggle.memory.skills import Skill
from waggle.memory.workspaces import Workspace
from waggle.sidecar.context import Wired, WithEnv
from waggle.signals.log import GLOBAL
from waggle.tools import find_tool
from waggle.wire import Model

router = APIRouter(tags=["sharing"])


class Installing(WithEnv):
    workspace_id: str
    """Whose policy applies, for a skill that was shared in no workspace."""


class Linking(Model):
    path: Path
    linked: bool = True


@router.get("/api/workspaces/{workspace_id}/skills")
def list_skills(workspace_id: str, services: Wired) -> dict[str, list[Skill]]:
    return {"skills": services.skills.of(workspace_id, GLOBAL)}


@router.get("/api/skills/{skill_id}")
def show_skill(skill_id: str, services: Wired) -> Skill:
    return services.skills.find(skill_id)


@router.delete("/api/skills/{skill_id}")
def discard_skill(skill_id: str, services: Wired) -> Skill:
    skill = services.skills.find(skill_id)
    if skill.installed:
        raise Conflict(f"It is installed in {', '.join(skill.installed)}; uninstall it first.")
    services.skills.discard(skill)
    return skill


@router.post("/api/skills/{skill_id}/distillation")
def propose_distillation(skill_id: str, caller: WithEnv, services: Wired) -> Proposal:
    """Once the proposal is confirmed and its run has completed, the result is the skill's text."""
    request = services.diffusion.distillation(services.skills.find(skill_id))
    return services.proposals.propose(request, caller.environment(services))


@router.post("/api/skills/{skill_id}/approve")
def approve_skill(skill_id: str, services: Wired) -> Skill:
    return services.diffusion.approve(services.skills.find(skill_id))


@router.put("/api/skills/{skill_id}/tools/{tool_id}")
def install_skill(skill_id: str, tool_id: str, installing: Installing, services: Wired) -> Skill:
    skill, tool, env = services.skills.find(skill_id), find_tool(tool_id), installing.environment(services)
    workspace_id = installing.workspace_id if skill.workspace_id == GLOBAL else skill.workspace_id
    policy = services.policies.of(services.memory.workspaces.get(workspace_id))
    names = services.config().destinations
    destination = tool.dialect.address({}, env).named(tool.id, names) if tool.dialect else UNKNOWN
    return services.diffusion.install(skill, tool, Audience(workspace_id, destination, policy), env)


@router.delete("/api/skills/{skill_id}/tools/{tool_id}")
def uninstall_skill(skill_id: str, tool_id: str, services: Wired) -> Skill:
    return services.diffusion.uninstall(services.skills.find(skill_id), find_tool(tool_id))


@router.get("/api/workspaces/{workspace_id}/links")
def list_links(workspace_id: str, services: Wired) -> dict[str, list[Workspace]]:
    return {"links": services.mailboxes.links.of(workspace_id)}


@router.post("/api/workspaces/{workspace_id}/links")
def set_link(workspace_id: str, linking: Linking, services: Wired) -> dict[str, list[Workspace]]:
    workspaces = services.memory.workspaces
    services.mailboxes.links.set(
        workspaces.get(workspace_id), workspaces.open(locate(linking.path)), linked=linking.linked
    )
    return list_links(workspace_id, services)
