"""Who pays for a run, and who receives its text."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from waggle.executor import LOCAL, TEAM, UNKNOWN, AuthClass

_VENDORS = {"api.anthropic.com": "anthropic", "api.openai.com": "openai", "chatgpt.com": "openai"}
_RESERVED = {LOCAL, TEAM, UNKNOWN, *_VENDORS.values()}


@dataclass(frozen=True)
class Payer:
    auth_class: AuthClass
    billing_route: str = ""
    missing: str | None = None
    """When there is no credential: a sentence with the step that would supply one."""


@dataclass(frozen=True)
class Address:
    destination: str = UNKNOWN
    endpoint: str | None = None

    def named(self, tool_id: str, names: Mapping[str, str]) -> str:
        """The destination, by the user's word if they have named this endpoint, or this tool's unknown one."""
        if self.endpoint:
            return names.get(self.endpoint) or names.get(self.destination) or self.destination
        return names.get(tool_id, UNKNOWN) if self.destination == UNKNOWN else self.destination


def address(url: str | None) -> Address:
    """Where requests to `url` go. Unknown wherever the tool's URL parser might disagree with ours."""
    if not url or re.search(r"[\\\s]", url.strip()):
        return Address()
    try:
        parts = urlsplit(url.strip())
        host, port = parts.hostname or "", parts.port
    except ValueError:
        return Address()
    # A host that is called `local` must not pass for the destination of that name.
    if parts.scheme not in ("http", "https") or not re.fullmatch(r"[a-z0-9_.:-]+", host) or host in _RESERVED:
        return Address()
    if host in _VENDORS and parts.scheme == "https" and port in (None, 443):
        return Address(_VENDORS[host])
    return Address(host, parts.netloc.rpartition("@")[2].lower())


def destination_of_host(name: str) -> str:
    return _VENDORS.get(name, name)


def agreed(candidates: Iterable[Address]) -> Address:
    """The address of a session that could be using any of `candidates`: unknown unless they are all the same."""
    distinct = set(candidates)
    return distinct.pop() if len(distinct) == 1 else Address()
