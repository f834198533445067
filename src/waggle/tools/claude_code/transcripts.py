"""Reads `~/.claude/projects/<project>/<session id>.jsonl`."""

import re
from datetime import datetime
from typing import Annotated

import msgspec

from waggle.tools.transcripts import Block, Role, Session, Transcripts, Turn, decode, tagged, texts_in

# What the CLI itself says in the user's name.
_NOT_TYPED = re.compile(
    r"\s*(<(task-notification|system-reminder|local-command-\w+|bash-(input|stdout|stderr)|teammate-message|channel"
    r"|ide_\w+|user-prompt-submit-hook)[ >]|\[Request interrupted by user)"
)

ELSEWHERE = "elsewhere"
"""The route of an answer that Anthropic's own API cannot have given."""


class _Message(msgspec.Struct):
    content: str | list[Block]
    model: str | None = None
    id: str | None = None


class _Row(msgspec.Struct, rename="camel"):
    type: Role
    message: _Message
    session_id: str
    timestamp: Annotated[datetime, msgspec.Meta(tz=True)]
    cwd: str = ""
    is_meta: bool = False
    is_sidechain: bool = False
    is_compact_summary: bool = False


_ROWS = msgspec.json.Decoder(_Row)


def is_typed(prompt: str) -> bool:
    return not _NOT_TYPED.match(prompt)


def parse_line(line: bytes, session: Session) -> Turn | None:
    row = decode(_ROWS, line)
    # An API error is recorded as an answer from the model `<synthetic>`.
    if row is None or row.is_meta or row.is_sidechain or row.is_compact_summary or row.message.model == "<synthetic>":
        return None
    session.id, session.cwd = row.session_id, row.cwd
    content = row.message.content
    if model := row.message.model:
        is_resold = (row.message.id or "").startswith(("msg_bdrk_", "msg_vrtx_"))
        session.route = ELSEWHERE if is_resold or not model.startswith("claude") else ""
    if not isinstance(content, str) and any(block.type == "tool_result" for block in content):
        return None
    texts = texts_in(content)
    if row.type == "user":
        texts = [_as_typed(text) for text in texts if is_typed(text)]
    return session.turn(row.type, "\n".join(texts), row.timestamp)


def _as_typed(text: str) -> str:
    """A slash command is recorded as tags."""
    name, closed, rest = text.partition("<command-name>")[2].partition("</command-name>")
    if not closed or not text.startswith("<command-"):
        return text
    return " ".join(filter(None, [name, tagged(rest, "command-args")]))


TRANSCRIPTS = Transcripts(parse_line)
