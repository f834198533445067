"""Works out who pays for a Claude Code run and where it goes, from `claude auth status` and the environment."""

from waggle.executor import Env, Readiness
from waggle.tools.claude_code.program import PROGRAM
from waggle.tools.config_files import Table, text_at
from waggle.tools.routes import Address, Payer, address, agreed

_CLOUDS = {"bedrock": "Amazon Bedrock", "vertex": "Google Vertex AI", "foundry": "Microsoft Foundry"}
_UNCHARTED = ("anthropic_aws", "anthropic_google_cloud", "gateway", "gateway_auth", "mantle")
"""Other providers that a variable can switch on, whose endpoints are not known here."""
_KEY_SOURCES = ("ANTHROPIC_API_KEY", "apiKeyHelper", "/login managed key")
_AND = " and "


def payer(status: Table, env: Env) -> Payer:
    provider, method = text_at(status, "apiProvider") or "firstParty", text_at(status, "authMethod")
    if provider != "firstParty":
        account = f" (profile {env['AWS_PROFILE']})" if provider == "bedrock" and env.get("AWS_PROFILE") else ""
        return Payer("cloud_provider", _CLOUDS.get(provider, provider) + account)
    if not status["loggedIn"]:
        return Payer("none", missing=f"Claude Code is not logged in; run `{PROGRAM.login}`, or set ANTHROPIC_API_KEY.")

    # A key and a bearer token can be sent together, and the status calls a gateway's token `oauth_token` too.
    key = text_at(status, "apiKeySource") or {"api_key": "ANTHROPIC_API_KEY"}.get(method or "")
    if env.get("ANTHROPIC_AUTH_TOKEN"):
        return Payer("gateway", _AND.join(filter(None, ["ANTHROPIC_AUTH_TOKEN", key])))
    if method == "api_key_helper":
        return Payer("api_key", _AND.join(dict.fromkeys([key or "apiKeyHelper", "apiKeyHelper"])))
    if key:
        return Payer("api_key", key)
    if method == "claude.ai":
        return Payer("subscription", "Claude subscription")
    if method == "oauth_token" and env.get("CLAUDE_CODE_OAUTH_TOKEN"):
        return Payer("subscription", "Claude subscription (CLAUDE_CODE_OAUTH_TOKEN)")
    return Payer("unknown", f"Claude Code login ({method})")


def destination(status: Table, env: Env) -> Address:
    if env.get("ANTHROPIC_UNIX_SOCKET"):
        return Address()
    match status.get("apiProvider", "firstParty"):
        case "firstParty":
            # A profile may name its own endpoint, in a file that also holds its credential.
            default = None if env.get("ANTHROPIC_PROFILE") else "https://api.anthropic.com"
            return address(env.get("ANTHROPIC_BASE_URL") or default)
        case "bedrock":
            default = _filled("https://bedrock-runtime.{}.amazonaws.com", env.get("AWS_REGION"))
            return address(env.get("ANTHROPIC_BEDROCK_BASE_URL") or env.get("AWS_ENDPOINT_URL") or default)
        case "vertex":
            region = env.get("CLOUD_ML_REGION")
            default = _filled("https://{}aiplatform.googleapis.com", region and f"{region}-".removeprefix("global-"))
            return address(env.get("ANTHROPIC_VERTEX_BASE_URL") or default)
        case "foundry":
            default = _filled("https://{}.services.ai.azure.com", env.get("ANTHROPIC_FOUNDRY_RESOURCE"))
            return address(env.get("ANTHROPIC_FOUNDRY_BASE_URL") or default)
    return Address()


def session_destination(env: Env) -> Address:
    """`destination` without asking the tool for its status."""
    chosen = [
        provider
        for provider in (*_CLOUDS, *_UNCHARTED)
        if env.get(f"CLAUDE_CODE_USE_{provider.upper()}", "").strip().lower() in ("1", "true", "yes", "on")
    ]
    return agreed(destination({"apiProvider": provider}, env) for provider in chosen or ["firstParty"])


def contradicts(key_source: str, confirmed: Readiness) -> bool:
    """Whether a run whose `init` event names `key_source` is paid for otherwise than the user was told."""
    if confirmed.auth_class == "cloud_provider" or not confirmed.billing_route:
        return False
    expected = confirmed.billing_route.split(_AND)
    if key_source == "none":
        return any(source in expected for source in _KEY_SOURCES)
    return key_source not in expected


def _filled(template: str, part: str | None) -> str | None:
    return None if part is None else template.format(part)
