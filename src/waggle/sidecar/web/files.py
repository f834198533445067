"""The shell and its assets: all that is served without a token, and the same for everyone."""

from pathlib import Path

from fastapi import Response

from waggle.errors import NotFound

STATIC = Path(__file__).with_name("static")
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def static_file(name: str) -> Response:
    for path in STATIC.iterdir():
        if path.name == name and path.suffix in MEDIA_TYPES:
            return Response(path.read_bytes(), media_type=MEDIA_TYPES[path.suffix], headers=HEADERS)
    raise NotFound("The page has no such file; reload it.")
