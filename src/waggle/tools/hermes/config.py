"""Where Hermes sends a conversation, by `config.yaml` and the environment.

Its `.env` holds keys and is not opened. Hermes loads that file into the environment that its hooks inherit.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from waggle.executor import Env
from waggle.tools.config_files import Table, read_table, subtable, tables, text_at
from waggle.tools.environment import home
from waggle.tools.routes import Address, address, agreed

_SELF_HOSTED = ("custom", "ollama", "vllm", "llamacpp")
_PROVIDERS = {
    "anthropic": ("ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
    "deepseek": ("DEEPSEEK_BASE_URL", "https://api.deepseek.com"),
    "gemini": ("GEMINI_BASE_URL", "https://generativelanguage.googleapis.com"),
    "huggingface": ("HF_BASE_URL", "https://router.huggingface.co"),
    "lmstudio": ("LM_BASE_URL", "http://127.0.0.1:1234"),
    "nous": ("NOUS_INFERENCE_BASE_URL", "https://inference-api.nousresearch.com"),
    "ollama-cloud": ("OLLAMA_BASE_URL", "https://ollama.com"),
    "openai-api": ("OPENAI_BASE_URL", "https://api.openai.com"),
    "openai-codex": ("HERMES_CODEX_BASE_URL", "https://chatgpt.com"),
    "openrouter": ("OPENROUTER_BASE_URL", "https://openrouter.ai"),
    "xai": ("XAI_BASE_URL", "https://api.x.ai"),
}
"""The variable that moves each, and where it is otherwise."""
ROUTE_VARIABLES = ("HERMES_INFERENCE_PROVIDER", "CUSTOM_BASE_URL", *(variable for variable, _ in _PROVIDERS.values()))


def hermes_home(env: Env) -> Path:
    return Path(env.get("HERMES_HOME", "").strip() or home(env) / ".hermes").absolute()


def load(env: Env) -> Table:
    from waggle.tools.editing.yaml_format import YAML

    return read_table(hermes_home(env) / "config.yaml", YAML.parse)


def destination(config: Table, env: Env, model: str | None) -> Address:
    """`model` is all that a hook is told of a session's route. One that was chosen by hand could be anywhere."""
    main = {"provider": env.get("HERMES_INFERENCE_PROVIDER"), "model": config.get("model")} | subtable(config, "model")
    routes = [main, *tables(config.get("fallback_providers")), *tables(config.get("fallback_model"))]
    configured = {_bare(name) for route in routes for key in ("default", "model") if (name := text_at(route, key))}
    if model and _bare(model) not in configured:
        return Address()
    summariser = subtable(config, "auxiliary", "compression")
    if text_at(summariser, "base_url"):
        routes.append(summariser | {"provider": "custom"})
    elif text_at(summariser, "provider") not in (None, "auto", "main"):
        routes.append(summariser)
    return agreed(agreed(map(address, filter(None, _urls(route, config, env)))) for route in routes)


def _urls(route: Table, config: Table, env: Env) -> Iterator[str | None]:
    """Every address that is configured for `route`. Which outranks which differs from one provider to the next."""
    provider = slug(text_at(route, "provider") or "auto")
    if provider == "auto":
        return  # Chosen by which credentials exist.
    yield text_at(route, "base_url")
    named = [entry | {"name": name} for name, value in subtable(config, "providers").items() for entry in tables(value)]
    for entry in (*named, *tables(config.get("custom_providers"))):
        if slug(str(entry.get("name"))) == provider.removeprefix("custom:"):
            yield from (text_at(entry, key) for key in ("base_url", "api", "url"))
    if provider in (*_SELF_HOSTED, "openrouter"):
        yield env.get("CUSTOM_BASE_URL")
    if provider in _PROVIDERS:
        variable, default = _PROVIDERS[provider]
        yield env.get(variable) or default


def slug(provider: str) -> str:
    return provider.strip().lower().replace(" ", "-")


def _bare(model: str) -> str:
    """Hermes respells a model's name for its provider: `anthropic/claude-4.5` becomes `claude-4-5`."""
    return re.sub(r"\W", "", model.rpartition("/")[2].lower())
