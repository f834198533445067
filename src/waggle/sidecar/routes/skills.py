"""Skills that agents have shared."""

from fastapi import APIRouter

from waggle.memory.skills import Skill
from waggle.sidecar.context import Wired
from waggle.signals.log import GLOBAL

router = APIRouter(tags=["skills"])


@router.get("/api/workspaces/{workspace_id}/skills")
def list_skills(workspace_id: str, services: Wired) -> dict[str, list[Skill]]:
    return {"skills": services.skills.of(workspace_id, GLOBAL)}


@router.get("/api/skills/{skill_id}")
def show_skill(skill_id: str, services: Wired) -> Skill:
    return services.skills.find(skill_id)


@router.delete("/api/skills/{skill_id}")
def discard_skill(skill_id: str, services: Wired) -> Skill:
    skill = services.skills.find(skill_id)
    services.skills.discard(skill)
    return skill
