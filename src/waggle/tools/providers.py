"""What is common to tools that can use any provider: who pays, which keys they need and what a refusal means."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from waggle.executor import AuthClass, Failure
from waggle.tools.config_files import Table
from waggle.tools.probing import Program
from waggle.tools.reading import Failures
from waggle.tools.routes import Address, Payer

_AUTH_CLASSES: dict[AuthClass, str] = {
    "subscription": r"nous|openai-codex|opencode-go|(github-)?copilot.*|.*-oauth",
    "cloud_provider": r".*(azure|bedrock|vertex).*",
    "api_key": r"deepseek|gemini|groq|huggingface|mistral|openai-api|openrouter",
}
_VENDOR_KEYS = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "openai": ("OPENAI_API_KEY",),
    "openai-api": ("OPENAI_API_KEY",),
}
_NO_CREDIT = re.compile(r"insufficient.(quota|credit|balance)|exceeded your current quota|credit balance", re.I)


@dataclass(frozen=True)
class Route:
    """The one provider that a run uses."""

    payer: Payer
    provider: str = ""
    model: str | None = None
    prefix: str = ""
    """What a model's name starts with, in a tool where the name chooses the provider."""
    to: Address = field(default_factory=Address)
    settings: Table = field(default_factory=dict, repr=False)
    """The part of the user's configuration that a run is given."""
    files: Sequence[Path] = ()
    """Where that came from."""
    refusal: str | None = None
    """Why no run can be held to an access mode with this configuration."""

    @property
    def variables(self) -> frozenset[str]:
        """Those that may hold its key: the provider's usual ones, and any that its settings name."""
        usual = _VENDOR_KEYS.get(self.provider, (f"{self.provider.upper().replace('-', '_')}_API_KEY",))
        return frozenset([*usual, *re.findall(r"\b[A-Z][A-Z0-9]*_[A-Z0-9_]+", repr(self.settings))])


def payer(program: Program, provider: str, *, own_address: bool) -> Payer:
    """Unknown for a provider that takes both keys and subscriptions: only a credential file could tell which."""
    known = (auth_class for auth_class, names in _AUTH_CLASSES.items() if re.fullmatch(names, provider))
    is_gateway = own_address and provider not in _VENDOR_KEYS
    auth_class = next(known, "gateway" if is_gateway else "unknown")
    return Payer(auth_class, f"the credentials that {program.name} has for its provider {provider}")


def unchosen(program: Program, remedy: str) -> Route:
    """Left to itself, the tool would pick a provider by which keys it finds, and nobody could say who pays."""
    return Route(Payer("none", missing=f"{program.name} has no provider and model chosen; {remedy}."))


def refused(failures: Failures, status: int | None, detail: str) -> Failure:
    """`detail` is what the tool has marked as its provider's error, and never the model's answer."""
    if status == 401:
        return failures.auth()
    if status == 402 or _NO_CREDIT.search(detail):
        return failures.no_credit()
    return failures.rate_limited() if status == 429 else failures.provider(detail)
