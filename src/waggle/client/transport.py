"""Just enough HTTP/1.1 to talk to the sidecar. Importing `http.client` would take longer than most commands do."""

import json
import socket
from collections.abc import Iterator
from typing import Any, BinaryIO

from waggle.errors import BadInput, Unavailable, WaggleError

Address = str | tuple[str, int]
"""The path of a socket, or a host and a port."""

_ERRORS = {kind.status: kind for kind in WaggleError.__subclasses__()}
LOST = "The sidecar stopped answering; `waggle up` starts it again, and `waggle doctor` looks for the cause."


def connect(address: Address, timeout_s: float | None) -> socket.socket:
    if not isinstance(address, str):
        return socket.create_connection(address, timeout_s)
    sock = socket.socket(socket.AF_UNIX)
    try:
        sock.settimeout(timeout_s)
        sock.connect(address)
    except OSError:
        sock.close()
        raise
    return sock


def is_listening(address: Address) -> bool:
    try:
        connect(address, 2).close()
    except OSError:
        return False
    return True


def request(address: Address, token: str, method: str, path: str, body: Any, timeout_s: float) -> Iterator[bytes]:
    """The body of the response, in pieces as they arrive. A refusal is raised as the error that its status names."""
    payload = b"" if body is None else json.dumps(body).encode()
    head = (
        f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(payload)}\r\nConnection: close\r\n\r\n"
    )
    try:
        with connect(address, timeout_s) as sock, sock.makefile("rb") as response:
            sock.sendall(head.encode() + payload)
            status = int(response.readline()[9:12])
            if status >= 400:
                raise _ERRORS.get(status, WaggleError)(json.loads(b"".join(_body(response)))["error"])
            yield from _body(response)
    except OSError, ValueError, KeyError:
        raise Unavailable(LOST) from None


def _body(response: BinaryIO) -> Iterator[bytes]:
    headers = b"".join(iter(lambda: response.readline().strip().lower(), b""))
    if b"transfer-encoding: chunked" not in headers:
        yield response.read()
        return
    while size := int(response.readline(), 16):
        yield response.read(size + 2)[:-2]


def server_sent_events(pieces: Iterator[bytes]) -> Iterator[tuple[str, Any]]:
    pending = b""
    for piece in pieces:
        *blocks, pending = (pending + piece).split(b"\n\n")
        for block in blocks:
            fields = dict(line.partition(b": ")[::2] for line in block.split(b"\n"))
            if b"event" in fields:
                yield fields[b"event"].decode(), json.loads(fields[b"data"])


def segment(identifier: str) -> str:
    """An id as one segment of a path."""
    if not identifier or "/" in identifier:
        raise BadInput(f"{identifier!r} is not an id; copy one from Waggle's output.")
    return quote(identifier)


def quote(text: str) -> str:
    plain = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
    return "".join(chr(byte) if byte in plain else f"%{byte:02X}" for byte in text.encode(errors="replace"))
