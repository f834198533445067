"""Reads OpenClaw's events: rows of its database now, and lines of `agents/<agent>/sessions/<id>.jsonl` before."""

from datetime import datetime
from typing import Annotated, Literal

import msgspec

from waggle.tools.openclaw.dialect import DIALECT
from waggle.tools.plugin_history import as_typed
from waggle.tools.transcripts import Block, Role, Session, Transcripts, Turn, decode, texts_in

_NOT_TYPED = ("Read HEARTBEAT.md", "[OpenClaw heartbeat poll]", "[cron:")
_NOT_ANSWERED = ("HEARTBEAT_OK", "NO_REPLY")


class _Provenance(msgspec.Struct):
    kind: str = "external_user"


class _Message(msgspec.Struct, rename="camel"):
    role: Role
    content: str | list[Block]
    provider: str = ""
    model: str = ""
    stop_reason: str = ""
    provenance: _Provenance | None = None


class _Row(msgspec.Struct, rename="camel"):
    type: Literal["session", "model_change", "message"]
    timestamp: Annotated[datetime, msgspec.Meta(tz=True)]
    id: str = ""
    cwd: str = ""
    provider: str = ""
    model_id: str = ""
    message: _Message | None = None


_ROWS = msgspec.json.Decoder(_Row)


def parse_line(line: bytes, session: Session) -> Turn | None:
    match decode(_ROWS, line):
        case _Row(type="session") as row:
            session.id, session.cwd = session.id or row.id, row.cwd
        case _Row(type="model_change") as row:
            session.route = f"{row.provider}/{row.model_id}"
        case _Row(message=_Message(role="user", provenance=None | _Provenance("external_user")) as message) as row:
            text = as_typed(DIALECT, "\n".join(texts_in(message.content)))
            return None if text.startswith(_NOT_TYPED) else session.turn("user", text, row.timestamp)
        case _Row(message=_Message(role="assistant") as message) as row if message.provider != "openclaw":
            # What OpenClaw itself adds, such as the copy of a reply that it delivered, has that provider.
            session.route = f"{message.provider}/{message.model}" if message.provider else session.route
            text = "\n".join(texts_in(message.content))
            if message.stop_reason not in ("error", "aborted") and text.strip() not in _NOT_ANSWERED:
                return session.turn("assistant", text, row.timestamp)
    return None


TRANSCRIPTS = Transcripts(parse_line)
