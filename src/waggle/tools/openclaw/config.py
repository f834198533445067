"""Where OpenClaw sends a conversation, by its configuration."""

from collections.abc import Iterator

from waggle.executor import Env
from waggle.tools.config_files import Table, read_table, subtable, tables, text_at
from waggle.tools.editing.json_format import JSON5
from waggle.tools.hook_events import Payload
from waggle.tools.openclaw.hook_setup import config_path
from waggle.tools.plugin_dialect import usual_endpoint


def load(env: Env) -> Table:
    return read_table(config_path(env), _parse)


def endpoints(config: Table, payload: Payload, env: Env) -> Iterator[str | None]:
    """Those of the model, of its fallbacks, and of the model that summarises the conversation."""
    agents = subtable(config, "agents")
    listed = (agent for agent in tables(agents.get("list")) if agent.get("id") == payload.get("agent"))
    own = next(listed, subtable(agents, "entries", text_at(payload, "agent") or "main"))
    defaults = subtable(agents, "defaults")
    choice = model_choice(defaults) | model_choice(own)
    fallbacks = choice.get("fallbacks")
    models = [payload.get("model") or choice.get("primary"), *(fallbacks if isinstance(fallbacks, list) else ())]
    for model in (*models, *filter(None, [subtable(defaults, "compaction").get("model")])):
        name, _, model_id = str(model).partition("/")
        provider = subtable(config, "models", "providers", name)
        entry = next((entry for entry in tables(provider.get("models")) if entry.get("id") == model_id), {})
        url = text_at(entry, "baseUrl") or text_at(provider, "baseUrl") or usual_endpoint(name, env)
        yield url if model_id else None  # An alias does not name its provider.


def model_choice(agent: Table) -> Table:
    return {"primary": agent["model"]} if text_at(agent, "model") else subtable(agent, "model")


def _parse(text: str) -> object:
    if "$include" in text:
        raise ValueError("it includes other files")
    return JSON5.parse(text)
