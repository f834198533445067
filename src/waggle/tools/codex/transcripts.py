"""Reads the conversation in a rollout file, `~/.codex/sessions/<date>/rollout-<time>-<thread id>.jsonl`."""

from datetime import datetime
from typing import Annotated, Literal

import msgspec

from waggle.tools.transcripts import Role, Session, Transcripts, Turn, decode

# Before there were items, the same two things were events of their own.
_ROLES: dict[str, Role] = {
    "UserMessage": "user",
    "AgentMessage": "assistant",
    "user_message": "user",
    "agent_message": "assistant",
}


class _Part(msgspec.Struct):
    text: str = ""


class _Item(msgspec.Struct):
    type: str
    content: list[_Part] = []


class _Settings(msgspec.Struct):
    model_provider_id: str | None = None


class _Payload(msgspec.Struct):
    type: str = ""
    id: str = ""
    cwd: str = ""
    source: str | dict[str, msgspec.Raw] = ""
    item: _Item | None = None
    message: str = ""
    model_provider: str | None = None
    thread_settings: _Settings | None = None


class _Row(msgspec.Struct):
    type: Literal["session_meta", "turn_context", "event_msg"]
    """Not `response_item`, where the user's role also speaks injected context."""
    payload: _Payload
    timestamp: Annotated[datetime, msgspec.Meta(tz=True)]


_ROWS = msgspec.json.Decoder(_Row)


def parse_line(line: bytes, session: Session) -> Turn | None:
    if (row := decode(_ROWS, line)) is None:
        return None
    payload, item = row.payload, row.payload.item
    if row.type == "session_meta" and not session.id:  # A fork goes on to repeat its parent's.
        session.id, session.cwd, session.route = payload.id, payload.cwd, payload.model_provider or ""
        session.is_delegated = isinstance(payload.source, dict) and "subagent" in payload.source
    elif row.type == "turn_context":
        session.cwd = payload.cwd or session.cwd
    elif payload.thread_settings:
        session.route = payload.thread_settings.model_provider_id or session.route
    elif payload.type == "item_completed" and item and item.type in _ROLES:
        return session.turn(_ROLES[item.type], "".join(part.text for part in item.content), row.timestamp)
    elif payload.type in _ROLES:
        return session.turn(_ROLES[payload.type], payload.message, row.timestamp)
    return None


TRANSCRIPTS = Transcripts(parse_line)
