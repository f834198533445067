"""The base of every object that crosses the wire or is stored as JSON."""

import secrets
from datetime import UTC, datetime

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel


class Model(BaseModel):
    """Immutable; snake_case in Python and camelCase in JSON."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, frozen=True)


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    """Random from its first character, so that a short prefix tells ids apart."""
    return secrets.token_hex(8)
