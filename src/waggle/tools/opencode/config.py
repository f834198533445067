"""Where opencode sends a conversation, by its configuration."""

from collections.abc import Iterator
from pathlib import Path

from waggle.executor import Env
from waggle.tools.config_files import Table, read_table, subtable, text_at
from waggle.tools.environment import home
from waggle.tools.hook_events import Payload
from waggle.tools.plugin_dialect import usual_endpoint


def config_dir(env: Env) -> Path:
    return Path(env.get("XDG_CONFIG_HOME") or home(env) / ".config").absolute() / "opencode"


def config_files(env: Env) -> list[Path]:
    return [config_dir(env) / name for name in ("config.json", "opencode.json", "opencode.jsonc")]


def load(env: Env) -> Table:
    """The user's own file. Empty when there are several sources, since only opencode knows how they merge."""
    from waggle.tools.editing.json_format import JSON5

    found = [table for path in config_files(env) if (table := read_table(path, JSON5.parse))]
    return found[0] if len(found) == 1 and not any(name.startswith("OPENCODE_CONFIG") for name in env) else {}


def endpoints(config: Table, payload: Payload, env: Env) -> Iterator[str | None]:
    """Those of the model, and of the ones that read the conversation to give it a title or to summarise it."""
    title, compaction = (subtable(config, "agent", name).get("model") for name in ("title", "compaction"))
    helpers = filter(None, [title or config.get("small_model"), compaction])
    for model in (payload.get("model") or config.get("model"), *helpers):
        name, _, model_id = str(model).partition("/")
        provider = subtable(config, "provider", name)
        yield (
            text_at(subtable(provider, "options"), "baseURL")
            or text_at(subtable(provider, "models", model_id, "provider"), "api")
            or text_at(provider, "api")
            or usual_endpoint(name, env)
        )
