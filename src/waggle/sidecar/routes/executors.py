"""The registry."""

from datetime import datetime

from fastapi import APIRouter

from waggle.dispatch.planner import under_policy
from waggle.errors import BadInput
from waggle.executor import Readiness
from waggle.routing.gates import Task, rejections
from waggle.routing.rules import Limit
from waggle.sidecar.context import Wired, WithEnv
from waggle.tools import load_tools
from waggle.wire import Model, now

router = APIRouter(tags=["executors"])


class Inquiry(WithEnv):
    workspace_id: str


class ExecutorState(Readiness):
    id: str
    name: str
    eligible: bool
    """Whether it could take a read-only question in this workspace now."""
    reasons: list[str]
    limit: Limit
    resets_at: datetime | None


class Executors(Model):
    executors: list[ExecutorState]


class Denials(Model):
    denials: dict[str, str]
    """By tool: why the workspace's policy would send nothing to where it sends."""


@router.post("/api/executors/probe")
def probe_executors(inquiry: Inquiry, services: Wired) -> Executors:
    policy = services.policies.of(services.memory.workspaces.get(inquiry.workspace_id))
    probed = services.registry.candidates(inquiry.environment(services), services.config().destinations, afresh=True)
    states = []
    for candidate in under_policy(probed, policy):
        reasons = rejections(candidate, Task(), now())
        states.append(
            ExecutorState(
                **dict(candidate.readiness),
                id=candidate.profile.id,
                name=candidate.profile.name,
                eligible=not reasons,
                reasons=reasons,
                limit=candidate.observation.limit,
                resets_at=candidate.observation.resets_at,
            )
        )
    return Executors(executors=states)


@router.post("/api/tools/denials")
def find_denials(inquiry: Inquiry, services: Wired) -> Denials:
    """Waggle cannot contain a tool that it only launches, so the most that it can do is to ask first."""
    policy = services.policies.of(services.memory.workspaces.get(inquiry.workspace_id))
    if not policy.denies_any:
        return Denials(denials={})
    try:
        probed = services.registry.candidates(inquiry.environment(services), services.config().destinations)
    except BadInput as error:  # A mistake in config.toml must neither keep a tool from opening nor skip the question.
        doubt = f"This workspace denies a destination, and Waggle cannot tell the tool's, because {error}"
        return Denials(denials=dict.fromkeys(load_tools(), doubt))
    in_use = {each.profile.id: each.readiness.destination for each in probed if each.readiness.installed}
    places = {tool.id: place for tool in load_tools().values() if (place := in_use.get(tool.id, tool.destination))}
    return Denials(denials={tool_id: denial for tool_id, place in places.items() if (denial := policy.denial(place))})


@router.post("/api/executors/{executor_id:path}/reset")
def reset_executor(executor_id: str, services: Wired) -> dict[str, str]:
    """Forget a limit or a refused login, so that the executor is tried again."""
    services.registry.reset(executor_id)
    return {"reset": executor_id}
