"""The provider that an OpenClaw run uses, by its configuration."""

from pathlib import Path
from typing import Any

from waggle.executor import Env
from waggle.tools.config_files import BadConfig, Table, read_table, stamp, subtable, tables, text_at
from waggle.tools.editing.json_format import JSON5
from waggle.tools.enclosure import merged, picked
from waggle.tools.openclaw import config
from waggle.tools.openclaw.hook_setup import config_path
from waggle.tools.openclaw.program import PROGRAM
from waggle.tools.providers import Route, payer, unchosen
from waggle.tools.routes import address, agreed

_MAX_INCLUDE_DEPTH = 10


def state_dir(env: Env) -> Path:
    return config_path({name: value for name, value in env.items() if name != "OPENCLAW_CONFIG_PATH"}).parent


def logins(env: Env) -> list[Path]:
    """Those in its databases are left out, since every run changes these."""
    return [state_dir(env) / ".env"]


def route(env: Env) -> Route:
    files = [config_path(env)]
    user = _with_includes(read_table(files[0], JSON5.parse), files[0], files, 0)
    defaults, (agent_id, agent) = subtable(user, "agents", "defaults"), _owner(subtable(user, "agents"))
    catalog = merged(subtable(defaults, "models"), subtable(agent, "models"))
    chosen = text_at(config.model_choice(defaults) | config.model_choice(agent), "primary") or ""
    model = next((name for name in catalog if subtable(catalog, name).get("alias") == chosen), chosen)
    provider, _, model_id = model.partition("/")
    if not model_id:
        return unchosen(PROGRAM, "run `openclaw models set PROVIDER/MODEL`")
    definition = subtable(user, "models", "providers", provider)
    settings = picked(user, "auth", "secrets", "proxy") | {
        "env": _without_shell(subtable(user, "env")),
        "models": {"providers": {provider: definition} if definition else {}},
        "agents": {
            "defaults": picked(defaults | agent, "thinkingDefault")
            | {"model": model, "models": picked(catalog, model)},
            "entries": {agent_id: picked(agent, "agentDir")},
        },
    }
    # --model may choose any of the provider's models, and each can have an address of its own.
    models = [model, *(f"{provider}/{entry.get('id')}" for entry in tables(definition.get("models")))]
    seen = subtable(user, "env") | subtable(user, "env", "vars") | dict(env)
    to = agreed(address(url) for name in models for url in config.endpoints(settings, {"model": name}, seen))
    paid_by = payer(PROGRAM, provider, own_address="baseUrl" in definition)
    policies = [
        definition,
        *tables(definition.get("models")),
        *(subtable(catalog, n) for n in (model, f"{provider}/*")),
    ]
    return Route(paid_by, provider, model, f"{provider}/", to, settings, files, _refusal(provider, policies))


def _owner(agents: Table) -> tuple[str, Table]:
    """The agent whose model and logins `agent exec` uses."""
    roster = {str(entry.get("id")): entry for entry in tables(agents.get("list"))} | subtable(agents, "entries")
    marked = next((name for name in roster if subtable(roster, name).get("default")), next(iter(roster), "main"))
    agent_id = text_at(subtable(agents, "defaults", "systemAgent"), "agentId") or marked
    return agent_id, subtable(roster, agent_id)


def _without_shell(variables: Table) -> Table:
    """A login shell would bring back the keys that a run is not given."""
    return {name: value for name, value in variables.items() if name != "shellEnv"}


def _refusal(provider: str, policies: list[Table]) -> str | None:
    runtimes = {text_at(subtable(policy, "agentRuntime"), "id") for policy in policies}
    if provider.endswith("-cli") or runtimes - {None, "auto", "openclaw"}:
        return "OpenClaw hands its turns to another agent, whose tools Waggle cannot limit; use that agent directly."
    return None


def _with_includes(value: Any, source: Path, files: list[Path], depth: int) -> Any:
    """`value` with each `$include` resolved. The files that were read are added to `files`."""
    if isinstance(value, list):
        return [_with_includes(item, source, files, depth) for item in value]
    if not isinstance(value, dict):
        return value
    names, included = value.get("$include", []), dict[str, Any]()
    for name in names if isinstance(names, list) else [names]:
        files.append(path := source.parent / str(name))
        if depth == _MAX_INCLUDE_DEPTH or not stamp(path):
            raise BadConfig(source, f"it includes {name}, which is missing or includes itself")
        included = merged(included, _with_includes(read_table(path, JSON5.parse), path, files, depth + 1))
    own = {key: _with_includes(item, source, files, depth) for key, item in value.items() if key != "$include"}
    return merged(included, own)
