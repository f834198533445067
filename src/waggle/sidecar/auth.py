"""Who is calling: the owner, or an agent tied to one workspace and one destination."""

import base64
import hmac
import secrets
import time
from pathlib import Path
from typing import Literal

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from waggle.settings import write_private
from waggle.wire import Model

LINK_S = 120
SESSION_S = 30 * 86400
AGENT_S = 86400
MIN_TOKEN_CHARS = 32
OPEN_PATHS = ("/health", "/")
OPEN_FOLDERS = ("/w/", "/assets/")
"""The page's shell and its files. A browser asks for them before it can send a token, and they hold no data."""

Headers = dict[bytes, bytes]


class Caller(Model):
    role: Literal["owner", "browser", "agent", "link"]
    """A browser may do all that the owner may, except make credentials. A link can only be traded for a session."""
    tool: str | None = None
    workspace_id: str | None = None
    destination: str | None = None
    expires_s: float = 0


OWNER, LINK = Caller(role="owner"), Caller(role="link")


class Keys:
    """Every other credential is signed with the owner's token, so replacing that file revokes them all."""

    def __init__(self, token_file: Path) -> None:
        if not token_file.exists() or len(token_file.read_bytes().strip()) < MIN_TOKEN_CHARS:
            write_private(token_file, secrets.token_hex(32))
        token_file.chmod(0o600)
        self._owner = token_file.read_bytes().strip()
        self._links: dict[bytes, float] = {}

    def issue(self, caller: Caller, lifetime_s: float) -> str:
        claims = caller.model_copy(update={"expires_s": time.time() + lifetime_s}).model_dump_json(exclude_none=True)
        payload = base64.urlsafe_b64encode(claims.encode())
        return (payload + b"." + self._signature(payload)).decode()

    def issue_link(self) -> str:
        code = secrets.token_urlsafe(24)
        self._links = {old: until_s for old, until_s in self._links.items() if until_s > time.time()}
        self._links[code.encode()] = time.time() + LINK_S
        return code

    def is_owner(self, token: bytes) -> bool:
        return hmac.compare_digest(token, self._owner)

    def identify(self, token: bytes) -> Caller | None:
        """Looking at a link's code uses it up."""
        if self.is_owner(token):
            return OWNER
        if self._links.pop(token, 0) > time.time():
            return LINK
        payload, _, signature = token.partition(b".")
        if not hmac.compare_digest(signature, self._signature(payload)):
            return None
        caller = Caller.model_validate_json(base64.urlsafe_b64decode(payload))
        return caller if caller.expires_s > time.time() else None

    def _signature(self, payload: bytes) -> bytes:
        return hmac.digest(self._owner, payload, "sha256").hex().encode()


class Doorkeeper:
    """Turns away other hosts' names, other origins' pages and callers without a token, before any body is read."""

    def __init__(self, app: ASGIApp, keys: Keys, port: int) -> None:
        self._app = app
        self._keys = keys
        names = (b"127.0.0.1", b"localhost")
        self._hosts = {*names, *(b"%s:%d" % (name, port) for name in names)}
        self._origins = {None, *(b"http://%s:%d" % (name, port) for name in names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._refusal(scope) or self._app)(scope, receive, send)

    def is_owner(self, headers: Headers) -> bool:
        return not self._is_foreign(headers) and self._keys.is_owner(_bearer(headers))

    def _is_foreign(self, headers: Headers) -> bool:
        return headers.get(b"host", b"").lower() not in self._hosts or headers.get(b"origin") not in self._origins

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = dict(scope["headers"])
        if self._is_foreign(headers):
            return JSONResponse({"error": "Waggle answers only to its own address; call it at 127.0.0.1."}, 403)
        if scope["path"] in OPEN_PATHS or scope["path"].startswith(OPEN_FOLDERS):
            return None
        caller = self._keys.identify(_bearer(headers))
        if caller is None or (caller is LINK and scope["path"] != "/api/auth/sessions"):
            error = "This needs a valid bearer token; `waggle token` prints yours."
            return JSONResponse({"error": error}, 401, {"WWW-Authenticate": "Bearer"})
        scope["caller"] = caller
        return None


def _bearer(headers: Headers) -> bytes:
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    return token.strip() if scheme.lower() == b"bearer" else b""
