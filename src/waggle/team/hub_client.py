"""Calls a hub."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from waggle.errors import BadInput, Unavailable, WaggleError, refusal_of
from waggle.wire import one_line

if TYPE_CHECKING:
    import httpx2

CONNECT_S = 5
SILENCE_S = 40
"""A hub sends a heartbeat well within this."""
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


def checked_url(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        is_plain = parts.hostname and parts.port != 0 and not (parts.username or parts.query or parts.fragment)
    except ValueError:
        is_plain = False
    if not is_plain or parts.scheme not in ("http", "https"):
        raise BadInput("A hub's address looks like https://hub.example.com, with no password or query; give that.")
    if parts.scheme == "http" and parts.hostname not in _LOOPBACK:
        raise BadInput("Plain HTTP would show your token and notes to the network; give the hub's https:// address.")
    return parts.geturl().rstrip("/")


class HubClient:
    """Follows no redirect, so that the token goes only to the address that the user gave."""

    def __init__(self, url: str, authority: str | None, token: str = "") -> None:
        import httpx2  # A sidecar with no team never loads it.

        try:
            verify = ssl.create_default_context(cadata=authority) if authority else True
        except ssl.SSLError, TypeError:
            raise BadInput("That file holds no certificate; give the authority's, in PEM format.") from None
        self._url = url
        self._client = httpx2.Client(
            base_url=f"{url}/v1",
            headers={"Authorization": f"Bearer {token}"} if token else {},
            verify=verify,
            trust_env=urlsplit(url).hostname not in _LOOPBACK,
            timeout=httpx2.Timeout(SILENCE_S, connect=CONNECT_S),
        )

    def call(self, method: str, path: str, body: str | bytes = b"") -> bytes:
        return b"".join(self.stream(method, path, body))

    def stream(self, method: str, path: str, body: str | bytes = b"") -> Iterator[bytes]:
        with self._explained(), self._client.stream(method, path, content=body) as response:
            if not response.is_success:
                raise self._refusal(response)
            yield from response.iter_bytes()

    def _refusal(self, response: httpx2.Response) -> WaggleError:
        response.read()
        try:
            answer: Any = response.json()
            return refusal_of(response.status_code, one_line(answer["error"], 500))
        except ValueError, KeyError, TypeError:  # A proxy has answered, or some other server.
            return Unavailable(f"No hub answers at {self._url} (HTTP {response.status_code}); try again later.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        import httpx2

        try:
            yield
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            remedy = "give its authority with --ca-file" if "CERTIFICATE" in str(error) else "try again later"
            cause = one_line(str(error) or type(error).__name__, 200)
            raise Unavailable(f"The hub at {self._url} cannot be reached ({cause}); {remedy}.") from None
