"""Builds pydantic-ai's client for an endpoint, so that it sends what the user configured and nothing else."""

import ssl
from urllib.parse import urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import httpx2
from pydantic_ai.models import Model

from waggle import __version__
from waggle.agents.endpoint import Endpoint
from waggle.executor import Env

CONNECT_S = 20

_PROTOCOL_HEADERS = {"host", "accept", "content-type", "content-length", "anthropic-version", "anthropic-beta"}
# Given no key, the vendors' libraries look for one in the sidecar's environment and in the user's files.
_NO_KEY = "unused"


def http_client(endpoint: Endpoint, env: Env) -> httpx2.AsyncClient:
    own = {"user-agent": f"waggle/{__version__}"}
    if key := endpoint.key(env):
        own |= {"x-api-key": key} if endpoint.settings.provider == "anthropic" else {"authorization": f"Bearer {key}"}

    async def set_headers(request: httpx2.Request) -> None:
        """The libraries add a description of this machine, and headers from variables meant for their vendor."""
        kept = {name: value for name, value in request.headers.items() if name in _PROTOCOL_HEADERS}
        request.headers = httpx2.Headers(kept | own)

    authorities = env.get("SSL_CERT_FILE")
    return httpx2.AsyncClient(
        trust_env=False,
        proxy=proxy_for(endpoint, env),
        verify=ssl.create_default_context(cafile=authorities) if authorities and not endpoint.is_loopback else True,
        follow_redirects=False,
        timeout=httpx2.Timeout(None, connect=CONNECT_S),  # Silence is for the supervisor to judge.
        event_hooks={"request": [set_headers]},
    )


def proxy_for(endpoint: Endpoint, env: Env) -> str | None:
    def setting(name: str) -> str:
        return env.get(f"{name}_proxy") or env.get(f"{name.upper()}_PROXY", "")

    url = urlsplit(endpoint.url)
    proxy = setting(url.scheme) or setting("all")
    if not proxy or endpoint.is_near or proxy_bypass_environment(url.netloc, {"no": setting("no")}):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def model_client(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    """Imports one vendor's library only: each takes about a second."""
    name, url = endpoint.settings.model, endpoint.url
    if endpoint.settings.provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        root = url.rstrip("/").removesuffix("/v1")
        anthropic = AsyncAnthropic(api_key=_NO_KEY, base_url=root, http_client=http, max_retries=0)
        return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=anthropic))

    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    openai = AsyncOpenAI(api_key=_NO_KEY, base_url=url, http_client=http, max_retries=0)
    profile = OpenAIModelProfile(
        openai_chat_streaming_requires_finish_reason=True,
        openai_chat_supports_max_completion_tokens=endpoint.address.destination == "openai",
    )
    return OpenAIChatModel(name, provider=OpenAIProvider(openai_client=openai), profile=profile)
