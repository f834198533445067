"""Downloads a page from the public internet, and from nowhere else."""

import asyncio
import re
import socket
from collections.abc import Callable, Sequence
from html.parser import HTMLParser
from ipaddress import IPv4Address, ip_address, ip_network
from threading import Event as Flag
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from waggle import __version__
from waggle.agents.waiting import unless_stopped
from waggle.errors import BadInput, Forbidden, Unavailable
from waggle.tools.routes import address

MAX_BYTES = 2**20
MAX_REDIRECTS = 5
PATIENCE_S = 30

_UNICAST = ip_network("2000::/3")
# Older versions of Python call these global. The last two wrap an IPv4 address, which may be anything.
_SPECIAL = [ip_network(each) for each in ("192.0.0.0/24", "2001::/32", "2002::/16")]


def is_public(text: str) -> bool:
    ip = ip_address(text)
    routed = isinstance(ip, IPv4Address) or ip in _UNICAST
    return routed and ip.is_global and not ip.is_multicast and not any(ip in network for network in _SPECIAL)


def is_listed(host: str, allowed: Sequence[str]) -> bool:
    return any(host.endswith(each[1:]) if each.startswith("*.") else host == each for each in allowed)


class _Response(NamedTuple):
    location: str | None
    text: str = ""


def download(
    url: str, permit: Callable[[str, str], None], stop: Flag, admits: Callable[[str], bool] = is_public
) -> str:
    """`permit` gets each address and its host before even the name is looked up, and raises to refuse it."""
    for _ in range(MAX_REDIRECTS + 1):
        if address(url) == address(None) or "@" in urlsplit(url).netloc:
            raise BadInput("Only a plain http or https address can be fetched.")
        host = urlsplit(url := url.strip()).hostname or ""
        if re.fullmatch(r"(\d+\.){3}\d+|.*:.*", host):
            _require(admits, host, [host])
        permit(url, host)
        response = asyncio.run(unless_stopped(_get(url, host, admits), stop))
        if response.location is None:
            return response.text
        url = urljoin(url, response.location)
    raise Unavailable(f"The page redirects more than {MAX_REDIRECTS} times.")


def _require(admits: Callable[[str], bool], host: str, ips: Sequence[str]) -> None:
    if not all(map(admits, ips)):
        raise Forbidden(f"{host} is not a public address, so it cannot be fetched.")


async def _get(url: str, host: str, admits: Callable[[str], bool]) -> _Response:
    """Connects to the very address that was checked: a second look-up, or a proxy's, could give another."""
    import httpx2

    try:
        async with asyncio.timeout(PATIENCE_S), httpx2.AsyncClient(trust_env=False, timeout=None) as client:
            named = httpx2.URL(url)
            found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
            _require(admits, host, ips := [str(entry[4][0]) for entry in found])
            headers = {
                "host": named.netloc.decode(),
                "user-agent": f"waggle/{__version__}",
                "accept-encoding": "identity",
            }
            pinned = named.copy_with(host=ips[0])
            async with client.stream("GET", pinned, headers=headers, extensions={"sni_hostname": host}) as response:
                if response.has_redirect_location:
                    return _Response(response.headers["location"])
                kind = response.headers.get("content-type", "text/plain").lower()
                if not response.is_success or not re.search("text/|json|xml", kind):
                    raise Unavailable(f"{host} answered {response.status_code} with {kind[:60]}, which is no page.")
                body = bytearray()
                async for chunk in response.aiter_raw():
                    if len(body := body + chunk) >= MAX_BYTES:
                        break
                text = body.decode(response.encoding or "utf-8", "replace")
    except (OSError, LookupError, httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise Unavailable(f"{host} could not be reached ({str(error) or 'it took too long'}).") from None
    return _Response(None, _Prose.of(text) if "html" in kind else text)


class _Prose(HTMLParser):
    """What a reader of the page would see."""

    _UNSEEN = ("script", "style", "template", "svg")
    _BLOCKS = re.compile(r"p|div|br|li|tr|h[1-6]|pre|title|section|article|dt|dd")

    def __init__(self) -> None:
        super().__init__()
        self._parts: list[str] = []
        self._inside: str | None = None

    @classmethod
    def of(cls, html: str) -> str:
        parser = cls()
        parser.feed(html)
        parser.close()
        return "\n".join(line.rstrip() for line in "".join(parser._parts).splitlines() if line.strip())

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._inside = self._inside or (tag if tag in self._UNSEEN else None)
        self._parts.append("\n" if self._BLOCKS.fullmatch(tag) else " " * (tag in ("td", "th")))

    def handle_endtag(self, tag: str) -> None:
        if tag == self._inside:
            self._inside = None

    def handle_data(self, data: str) -> None:
        if not self._inside:
            self._parts.append(data)
