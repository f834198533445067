"""Redacts secrets in JSON documents, and leaves everything else in them as it is."""

from collections.abc import Sequence
from typing import Any

import msgspec

from waggle.scan.secrets import MARK, Redactor

_ESCAPES = ((b"\\\\", b" "), (b"\\n", b"\n"), (b"\\r", b"\r"), (b"\\t", b"\t"), (b'\\"', b'"'), (b"\\u001b", b"\x1b"))


def might_hold_secrets(redactor: Redactor, documents: Sequence[bytes]) -> bool:
    """One scan over many encoded documents, which is far cheaper than one for each string in each."""
    joined = b"\n".join(documents)
    if b"\\" in joined:
        for escape, plain in _ESCAPES:
            joined = joined.replace(escape, plain)
    text = joined.decode()
    return redactor.redact(text) != text


def redact_document(redactor: Redactor, value: Any, key: str = "") -> Any:
    match value:
        case dict():
            return {redactor.redact(name): redact_document(redactor, item, name) for name, item in value.items()}
        case list():
            return [redact_document(redactor, item, key) for item in value]
        case str() if (redacted := redactor.redact(value)) != value:
            return redacted
        case str() | int() if key and might_hold_secrets(redactor, [msgspec.json.encode({key: value})]):
            return MARK  # Harmless by itself, but its key calls it a password.
        case _:
            return value
