"""Models and sub-agents."""

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from waggle.agents.servers import Offer, discover
from waggle.agents.setup import Addition, Configured, add_model, configured_models
from waggle.agents.sub_agents import EVENT, SubAgent
from waggle.sidecar import sse
from waggle.sidecar.context import Wired, WithEnv
from waggle.wire import Model

router = APIRouter(tags=["agents"])


class Models(Model):
    models: list[Configured]
    discovered: list[Offer]
    """On this machine's usual ports, and not configured yet."""


class SubAgents(Model):
    agents: list[SubAgent]


@router.post("/api/models/probe")
def probe_models(caller: WithEnv, services: Wired) -> Models:
    """The configured models, and those of Ollama, LM Studio and llama.cpp. Nothing else looks for these servers."""
    models = configured_models(services.config(), caller.environment(services))
    return Models(
        models=models, discovered=[offer for offer in discover() if not any(each.serves(offer) for each in models)]
    )


@router.post("/api/models", status_code=201)
def configure_model(addition: Addition, services: Wired) -> dict[str, str]:
    """Add a table under [models] to config.toml, and change nothing else in it."""
    return {"name": add_model(services.home, addition), "path": str(services.home.config)}


@router.get("/api/runs/{run_id}/agents")
def list_sub_agents(run_id: str, services: Wired) -> SubAgents:
    return SubAgents(agents=services.sub_agents.of(services.records.find(run_id).id))


@router.get("/api/notifications/stream")
def follow_notifications(services: Wired, after: sse.LastEventId = None) -> StreamingResponse:
    """A `subagent_status` event whenever a sub-agent starts or ends."""
    sub_agents = services.sub_agents
    seen = sub_agents.last_change() if after is None else after

    def read() -> tuple[str, bool]:
        nonlocal seen
        changes = sub_agents.changes(seen)
        seen = changes[-1][0] if changes else seen
        return "".join(sse.event(EVENT, change.model_dump_json(), number) for number, change in changes), False

    return sse.follow(sub_agents.bell, read)
