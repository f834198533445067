"""Redacts secrets in JSON documents, and leaves everything else in them as it is."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec

from waggle.scan.secrets import MARK, QuickRedactor

_ESCAPE = re.compile(r"\\(?:u[0-9a-f]{4}|.)")
_UNESCAPED = {"\\n": "\n", '\\"': '"', "\\\\": "\\", "\\u001b": "\x1b"}


def suspects(redactor: QuickRedactor, documents: Sequence[bytes]) -> list[int]:
    """Which encoded documents may hold a secret. One scan of them all is far cheaper than one of each string."""
    texts = b"\0".join(documents).decode()
    plain = _ESCAPE.sub(lambda escape: _UNESCAPED.get(escape[0], " "), texts) if "\\" in texts else texts
    return redactor.suspects(plain.split("\0")) if documents else []


def redact_document(redactor: QuickRedactor, value: Any, key: str = "") -> Any:
    match value:
        case dict():
            return {redactor.redact(name): redact_document(redactor, item, name) for name, item in value.items()}
        case list():
            return [redact_document(redactor, item, key) for item in value]
        case str() if (redacted := redactor.redact(value)) != value:
            return redacted
        case str() | int() if key and _is_suspect(redactor, key, value) and not _is_suspect(redactor, "", value):
            return MARK  # Harmless by itself, but its key calls it a password.
        case _:
            return value


def _is_suspect(redactor: QuickRedactor, key: str, value: str | int) -> bool:
    return bool(suspects(redactor, [msgspec.json.encode({key: value})]))
