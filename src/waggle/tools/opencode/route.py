"""The provider that an opencode run uses, by the user's own configuration. A project's is never read."""

import json
import re
from functools import reduce
from pathlib import Path

from waggle.executor import Env
from waggle.tools.config_files import BadConfig, Table, read_table, subtable, tables, text_at
from waggle.tools.editing.json_format import JSON5
from waggle.tools.enclosure import merged
from waggle.tools.environment import home
from waggle.tools.opencode import config
from waggle.tools.opencode.program import PROGRAM
from waggle.tools.providers import Route, payer, unchosen
from waggle.tools.routes import address, agreed

_MANAGED_DIRS = (Path("/etc/opencode"), Path("/Library/Application Support/opencode"))
_USUAL_FOLDERS = {"DATA": ".local/share", "STATE": ".local/state", "CACHE": ".cache"}


def folder(env: Env, kind: str) -> Path:
    return Path(env.get(f"XDG_{kind}_HOME") or home(env) / _USUAL_FOLDERS[kind]).absolute() / "opencode"


def logins(env: Env) -> list[Path]:
    return [folder(env, "DATA") / "auth.json"]


def route(env: Env) -> Route:
    files = [*config.config_files(env), *_named(env, "OPENCODE_CONFIG")]
    files += _files_in(home(env) / ".opencode", *_named(env, "OPENCODE_CONFIG_DIR"))
    managed = _files_in(*_MANAGED_DIRS)
    user = reduce(merged, [*map(_read, files), _inline(env), *map(_read, managed)])
    agent = subtable(user, "agent", text_at(user, "default_agent") or "build")
    model = text_at(agent, "model") or text_at(user, "model") or _last_used(env)
    model = re.sub(r"\{env:([^}]+)\}", lambda found: env.get(found[1], ""), model)
    provider, _, model_id = model.partition("/")
    if not model_id:
        return unchosen(PROGRAM, f"set `model` in {config.config_dir(env) / 'opencode.json'}")
    definition = subtable(user, "provider", provider)
    settings = {"provider": {provider: definition} if definition else {}}
    # --model may choose any of the provider's models, and each can have an address of its own.
    models = [model, *(f"{provider}/{name}" for name in subtable(definition, "models"))]
    to = agreed(address(url) for name in models for url in config.endpoints(settings, {"model": name}, env))
    paid_by = payer(PROGRAM, provider, own_address="baseURL" in subtable(definition, "options"))
    return Route(paid_by, provider, model, f"{provider}/", to, settings, [*files, *managed])


def _named(env: Env, variable: str) -> list[Path]:
    return [Path(env[variable])] if Path(env.get(variable, "")).is_absolute() else []


def _files_in(*folders: Path) -> list[Path]:
    return [folder / name for folder in folders for name in ("opencode.json", "opencode.jsonc")]


def _read(path: Path) -> Table:
    """With each `{file:…}` made absolute, since the run's configuration lies elsewhere."""
    anchor = json.dumps(f"{path.parent}/")[1:-1]
    text = re.sub(r"\{file:(?![/~])", lambda found: found[0] + anchor, json.dumps(read_table(path, JSON5.parse)))
    return dict(json.loads(text))


def _inline(env: Env) -> Table:
    try:
        return subtable({"": JSON5.parse(env.get("OPENCODE_CONFIG_CONTENT") or "{}")}, "")
    except (ValueError, RecursionError) as error:
        raise BadConfig(Path("$OPENCODE_CONFIG_CONTENT"), str(error)) from None


def _last_used(env: Env) -> str:
    recent = tables(read_table(folder(env, "STATE") / "model.json", json.loads).get("recent"))
    return next((f"{entry.get('providerID')}/{entry.get('modelID')}" for entry in recent), "")
