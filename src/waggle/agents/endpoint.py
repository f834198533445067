"""A configured model: where its requests go, who pays for them, and whether it can be used now."""

import ipaddress
from dataclasses import dataclass, replace
from typing import Self

from waggle import __version__
from waggle.agents.servers import is_cloud, remote_models
from waggle.config import Config, ModelSettings
from waggle.executor import LOCAL, UNKNOWN, Env, Readiness
from waggle.tools.routes import Address, address

_VENDOR_URLS = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}
_VENDOR_KEYS = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY"}
_OLLAMA_CLOUD = Address("ollama.com", "ollama.com")


@dataclass(frozen=True)
class Endpoint:
    name: str
    """Of its table in config.toml."""
    settings: ModelSettings

    @classmethod
    def of(cls, config: Config, name: str) -> Self:
        """Naming its address `local` under [destinations] is the same word as `local = true`."""
        settings = config.models[name]
        local = settings.local or cls(name, settings).address.named("", config.destinations) == LOCAL
        return cls(name, settings.model_copy(update={"local": local}))

    def serving(self, model: str | None) -> Self:
        return replace(self, settings=self.settings.model_copy(update={"model": model})) if model else self

    @property
    def url(self) -> str:
        return self.settings.base_url or _VENDOR_URLS[self.settings.provider]

    @property
    def address(self) -> Address:
        return address(self.url)

    @property
    def key_variable(self) -> str | None:
        """A vendor's own variable is implied only for the vendor's own address."""
        return self.settings.api_key_env or _VENDOR_KEYS.get(self.address.destination)

    def key(self, env: Env) -> str:
        return env.get(self.key_variable or "", "").strip()

    @property
    def is_loopback(self) -> bool:
        host = self.address.destination
        try:
            return host == "localhost" or ipaddress.ip_address(host).is_loopback
        except ValueError:
            return False

    @property
    def is_near(self) -> bool:
        """Whether it is the user's own server, which is reached without a proxy."""
        hosted = not self.address.endpoint or self.address.destination == _OLLAMA_CLOUD.destination
        return self.is_loopback or (self.settings.local and not hosted)

    def readiness(self, env: Env) -> Readiness:
        """Asks a server that is called local whether it is there, and what it passes on. Any other is left alone."""
        settings, problem, remote = self.settings, None, set()
        if self.address.destination == UNKNOWN:
            problem = f"The base_url of [models.{self.name}] is not an address; correct it in config.toml."
        elif settings.local and self.is_near:
            try:
                remote = remote_models(self.url)
            except OSError:
                problem = f"Nothing answers at {self.url}; start the server, or correct [models.{self.name}]."
        cloud = self.is_near and is_cloud(settings.model, remote)
        local = settings.local and self.is_near and not cloud
        where = _OLLAMA_CLOUD if cloud else self.address
        key_problem = self._key_problem(env)
        return Readiness(
            installed=True,
            healthy=problem is None,
            authenticated=False if key_problem else None,
            version=__version__,
            auth_class="api_key" if self.key_variable else "none",
            billing_route=self.key_variable or "",
            destination=LOCAL if local else where.destination,
            endpoint=where.endpoint,
            model=settings.model,
            remedy=problem or key_problem,
            notices=self._notices(where, local),
        )

    def _key_problem(self, env: Env) -> str | None:
        if self.key_variable and not self.key(env):
            return f"{self.key_variable} is not set; export it with the key for [models.{self.name}]."
        if not (self.key(env).isascii() and self.key(env).isprintable()):
            return f"{self.key_variable} holds characters that no key has; export it again."
        return None

    def _notices(self, where: Address, local: bool) -> tuple[str, ...]:
        model = self.settings.model
        notices = {
            f"{model} runs at {where.destination}, so it does not count as local.": self.settings.local and not local,
            f"{where.endpoint} is local by your word alone.": local and not self.is_loopback,
            f"{model} calls no tools, so it answers from the brief alone.": not self.settings.tools,
        }
        return tuple(filter(notices.get, notices))
