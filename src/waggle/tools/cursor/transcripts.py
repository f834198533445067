"""Reads `~/.cursor/projects/<project>/agent-transcripts/**/<session id>.jsonl`, by what others report of it."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec

from waggle.tools.config_files import text_at
from waggle.tools.history import folder_named, instant, record_in
from waggle.tools.transcripts import Block, Role, Session, Transcripts, Turn, decode, tagged, texts_in

_THOUGHT = "[REDACTED]"
"""Ends an answer, in place of the model's reasoning."""


class _Message(msgspec.Struct):
    content: str | list[Block]


class _Row(msgspec.Struct):
    role: Role
    message: _Message


_ROWS = msgspec.json.Decoder(_Row)


def begin(path: Path) -> Session:
    """The lines name no session, folder or time."""
    folder = next((each.parent for each in path.parents if each.name == "agent-transcripts"), None)
    project = str(_project(folder)) if folder else ""
    return Session(path.stem, project, is_delegated=path.parent.name == "subagents", at=instant(path.stat().st_mtime))


@lru_cache(maxsize=1)
def _project(folder: Path) -> Path:
    """Cursor's own folder stands in for a project that cannot be told, which keeps it apart from the others."""
    with suppress(OSError):
        if trusted := text_at(record_in((folder / ".workspace-trusted").read_bytes()) or {}, "workspacePath"):
            return Path(trusted)
    return folder_named(folder.name) or folder


def parse_line(line: bytes, session: Session) -> Turn | None:
    if (row := decode(_ROWS, line)) is None:
        return None
    text = "\n".join(texts_in(row.message.content))
    if row.role == "assistant":
        return session.turn("assistant", text.rstrip().removesuffix(_THOUGHT), None)
    return session.turn("user", text if (query := tagged(text, "user_query")) is None else query, None)


TRANSCRIPTS = Transcripts(parse_line, begin)
