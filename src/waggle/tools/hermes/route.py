"""The provider that a Hermes run uses, by `config.yaml` and the environment."""

import contextlib
from pathlib import Path

from waggle.executor import Env
from waggle.tools.config_files import Table, subtable, tables, text_at
from waggle.tools.enclosure import picked
from waggle.tools.hermes import config
from waggle.tools.hermes.program import PROGRAM
from waggle.tools.providers import Route, payer, unchosen

_CARRIED = ("bedrock", "credential_pool_strategies", "network", "openrouter", "provider_routing", "secrets", "timezone")
LOGINS = ("auth.json", "auth.lock", ".anthropic_oauth.json")


def profile_home(env: Env) -> Path:
    """The folder of the profile that `hermes profile use` chose."""
    root = config.hermes_home(env)
    with contextlib.suppress(OSError, ValueError):
        if (name := (root / "active_profile").read_text().strip()) not in ("", "default"):
            return root / "profiles" / name
    return root


def logins(env: Env) -> list[Path]:
    return [profile_home(env) / name for name in (".env", *LOGINS)]


def route(env: Env) -> Route:
    folder = profile_home(env)
    user = config.load({"HERMES_HOME": str(folder)})
    main = {"default": text_at(user, "model")} | subtable(user, "model")
    provider = config.slug(text_at(main, "provider") or env.get("HERMES_INFERENCE_PROVIDER") or "auto")
    model = env.get("HERMES_INFERENCE_MODEL", "").strip() or text_at(main, "default") or text_at(main, "model")
    if provider == "auto" or not model:
        return unchosen(PROGRAM, f"run `{PROGRAM.login}`")
    name = provider.removeprefix("custom:")
    named = {key: entry for key, entry in subtable(user, "providers").items() if config.slug(str(key)) == name}
    listed = [entry for entry in tables(user.get("custom_providers")) if config.slug(str(entry.get("name"))) == name]
    settings = picked(user, *_CARRIED) | {
        "model": main | {"provider": provider},
        "providers": named,
        "custom_providers": listed,
        "agent": picked(subtable(user, "agent"), "reasoning_effort", "service_tier", "api_max_retries"),
        "memory": picked(subtable(user, "memory"), "memory_enabled", "user_profile_enabled"),
    }
    paid_by = payer(PROGRAM, provider, own_address=bool(named or listed or text_at(main, "base_url")))
    to = config.destination(settings, env, None)
    return Route(paid_by, provider, model, "", to, settings, [folder / "config.yaml"], _refusal(main, provider, env))


def _refusal(main: Table, provider: str, env: Env) -> str | None:
    if provider.endswith("-acp") or "codex_app_server" in (main.get("openai_runtime"), main.get("api_mode")):
        return "Hermes hands its turns to another agent, whose tools Waggle cannot limit; use that agent directly."
    managed = Path(env.get("HERMES_MANAGED_DIR", "").strip() or "/etc/hermes")
    if managed.is_dir():
        return f"A run would displace the settings that an administrator keeps in {managed}; choose another executor."
    return None
