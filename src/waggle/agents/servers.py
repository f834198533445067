"""Asks model servers on this machine what they serve. It sends no key and no text, and uses no proxy."""

import http.client
import json
import re
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

from waggle.wire import Model

USUAL = {
    "Ollama": "http://127.0.0.1:11434/v1",
    "LM Studio": "http://127.0.0.1:1234/v1",
    "llama.cpp": "http://127.0.0.1:8080/v1",
}
PATIENCE_S = 2
MAX_BYTES = 2**20


class Offer(Model):
    """A model that a local server has."""

    server: str
    base_url: str
    model: str
    cloud: bool
    """The server only passes its requests on."""


def discover() -> list[Offer]:
    offers = []
    for server, base_url in USUAL.items():
        try:
            names = [name for name in _listed(_get(f"{base_url}/models"), "data", "id") if "embed" not in name.lower()]
            remote = remote_models(base_url) if names else set()
        except OSError:
            continue
        offers += [Offer(server=server, base_url=base_url, model=name, cloud=is_cloud(name, remote)) for name in names]
    return offers


def remote_models(base_url: str) -> set[str]:
    """The models that an Ollama runs elsewhere; none for another kind of server. Raises OSError if nothing answers."""
    tags = _get(f"{base_url.rstrip('/').removesuffix('/v1')}/api/tags")
    return {*_listed(tags, "models", "name", having="remote_host")}


def is_cloud(model: str, remote: set[str]) -> bool:
    return bool(re.search(r"(?i)[:-]cloud(:latest)?$", model)) or _plain(model) in map(_plain, remote)


def _plain(model: str) -> str:
    return model.lower().rpartition("library/")[2].removesuffix(":latest")


def _listed(document: Any, key: str, name: str, having: str | None = None) -> list[str]:
    entries = document.get(key) if isinstance(document, dict) else None
    return [
        entry[name]
        for entry in (entries if isinstance(entries, list) else ())
        if isinstance(entry, dict) and isinstance(entry.get(name), str) and entry.get(having or name)
    ]


def _get(url: str) -> Any:
    """The JSON at `url`, or None if the server has something else there."""
    parts = urlsplit(url)
    connect = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    try:
        with closing(connect(parts.netloc, timeout=PATIENCE_S)) as connection:
            connection.request("GET", parts.path)
            return json.loads(connection.getresponse().read(MAX_BYTES))
    except ValueError, RecursionError, http.client.HTTPException:
        return None
