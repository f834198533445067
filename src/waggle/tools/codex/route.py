"""Works out who pays for a Codex run and where it goes, from its config, its environment and `codex login status`."""

from waggle.executor import Env
from waggle.tools.codex.config import codex_home
from waggle.tools.codex.program import PROGRAM
from waggle.tools.config_files import Table, stamp, subtable, text_at
from waggle.tools.probing import Reply
from waggle.tools.routes import Address, Payer, address, agreed

_OPENAI = "https://api.openai.com/v1"
_LOCAL_PORTS = {"ollama": "11434", "lmstudio": "1234"}


def variables(config: Table) -> frozenset[str]:
    """The variables from which the chosen provider takes its credentials."""
    _, provider = _provider(config)
    names = (provider.get("env_key"), *subtable(provider, "env_http_headers").values())
    return frozenset(name for name in names if isinstance(name, str))


def stored_login(status: Reply) -> Payer | None:
    """None if the reply is not a status. It quotes part of the key, so none of its words are kept."""
    text = f"{status.stderr}\n{status.stdout}"
    if "Not logged in" in text:
        return Payer("none", missing=f"Codex is not logged in; run `{PROGRAM.login}`, or set CODEX_API_KEY.")
    if status.exit_code != 0:
        return None
    if "Logged in using ChatGPT" in text:
        return Payer("subscription", "ChatGPT subscription")
    if "API key" in text:
        return Payer("api_key", "the API key stored by `codex login`")
    return Payer("unknown", "Codex login")


def payer(config: Table, env: Env, login: Payer) -> Payer:
    name, provider = _provider(config)
    if variable := text_at(provider, "env_key"):
        # Codex also loads variables from this file, which holds keys and so is not opened.
        supplied = env.get(variable, "").strip() or stamp(codex_home(env) / ".env")
        missing = f"Codex's provider {name} needs a key; set {variable}."
        return Payer("gateway", f"{variable} (provider {name})", None if supplied else missing)
    if "experimental_bearer_token" in provider or "auth" in provider:
        return Payer("gateway", f"the token of provider {name}")
    if name == "openai" or provider.get("requires_openai_auth"):
        # The status does not see this variable, yet `codex exec` prefers it to any login.
        return Payer("api_key", "CODEX_API_KEY") if env.get("CODEX_API_KEY", "").strip() else login
    if name.startswith("amazon-bedrock"):
        return Payer("cloud_provider", "Amazon Bedrock")
    if provider.keys() & {"http_headers", "env_http_headers", "query_params"}:
        return Payer("gateway", f"the headers of provider {name}")
    return Payer("none", f"provider {name}, with no credential")


def destination(config: Table, env: Env, paid_by: Payer) -> Address:
    name, provider = _provider(config)
    if name in _LOCAL_PORTS:
        port = env.get("CODEX_OSS_PORT") or _LOCAL_PORTS[name]
        return address(env.get("CODEX_OSS_BASE_URL") or f"http://localhost:{port}")
    if name != "openai":
        return address(text_at(provider, "base_url"))
    if url := text_at(config, "openai_base_url"):
        return address(url)
    backend = address(text_at(config, "chatgpt_base_url") or _OPENAI)
    # Whether a subscription's requests follow a changed ChatGPT backend is not documented.
    return Address() if paid_by.auth_class != "api_key" and backend != address(_OPENAI) else address(_OPENAI)


def session_destination(variants: list[Table], env: Env, provider: str | None) -> Address:
    """Where a session on `provider` goes, whichever of the configs it has. With no provider it could be on any."""
    candidates = []
    for config in variants:
        defined = subtable(config, "model_providers")
        for name in [provider] if provider else [_provider(config)[0], *defined]:
            if name in ("openai", *_LOCAL_PORTS, *defined):
                candidates.append(destination(config | {"model_provider": name}, env, Payer("unknown")))
    return agreed(candidates)


def _provider(config: Table) -> tuple[str, Table]:
    name = text_at(config, "model_provider") or "openai"
    return name, {} if name == "openai" else subtable(config, "model_providers", name)
