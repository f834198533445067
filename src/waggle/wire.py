"""The base of every object that crosses the wire or is stored as JSON."""

import hashlib
import re
import secrets
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

_UP_TO_A_VALUE = rb'(?:[^",[{]++|"(?:[^"\\]++|\\.)*+")*+[,[{]'


class Model(BaseModel):
    """Immutable; snake_case in Python and camelCase in JSON. Its schema is built on first use, which most never see."""

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, frozen=True, defer_build=True
    )


def _in_utc(moment: datetime) -> datetime:
    if not 1 < moment.year < 9999:
        raise ValueError("the year is out of range")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


Moment = Annotated[datetime, AfterValidator(_in_utc)]
"""A time from outside. One without a zone is in UTC."""


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    """Random from its first character, so that a short prefix tells ids apart."""
    return secrets.token_hex(8)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def clip(text: str, max_chars: int) -> str:
    return text if len(text) <= max_chars else text[: max_chars - 1].rstrip() + "…"


def one_line(text: str, max_chars: int) -> str:
    return clip(" ".join(text[: max_chars * 4].split()), max_chars)


def holds_over(json: bytes, values: int) -> bool:
    """Told without parsing, which can take thirty times the text's size. Each comma or bracket starts a value."""
    if len(json) <= values or sum(map(json.count, b",[{")) <= values:
        return False
    # In UTF-16, which Python also reads as JSON, a quote's byte need not be a quote.
    return b"\0" in json or re.match(rb"(?s)(?:%b){%d}+" % (_UP_TO_A_VALUE, values + 1), json) is not None


def first_problem(errors: Sequence[Mapping[str, Any]]) -> str:
    """The first of pydantic's complaints, in a few words and without the offending value."""
    field = ".".join(clip(str(part), 100) for part in errors[0]["loc"] if part not in ("body", "query"))
    problem = "not a known name" if errors[0]["type"] == "extra_forbidden" else errors[0]["msg"]
    problem = problem.removeprefix("Value error, ")
    return f"{field}: {problem}" if field else problem
