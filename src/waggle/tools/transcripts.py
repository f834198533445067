"""The conversation in a tool's own record of a session, in the same words for every tool."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

import msgspec

from waggle.tools.config_files import MAX_VALUES
from waggle.tools.hook_payloads import absolute
from waggle.tools.reading import parse_record
from waggle.wire import holds_over

MAX_LINE_BYTES = 32 * 2**20

Role = Literal["user", "assistant"]


@dataclass(frozen=True, slots=True)
class Turn:
    role: Role
    text: str
    """What the person typed, or one message of the agent's, just as the tool's hooks report it."""
    session_id: str
    cwd: Path | None
    at: datetime
    route: str = field(default="", compare=False)
    """What the record says of where the conversation went, in the tool's own terms. Its `History` can read that."""


@dataclass(slots=True)
class Session:
    """All that earlier lines tell a parser. Keep it with a byte offset, and reading can resume there."""

    id: str = ""
    cwd: str = ""
    is_delegated: bool = False
    """A sub-agent's session, whose prompts no person typed."""
    route: str = ""
    at: datetime | None = None
    """The time of the turns that do not give their own."""

    def turn(self, role: Role, text: str, at: datetime | None) -> Turn | None:
        at = at or self.at
        if not self.id or self.is_delegated or not text or text.isspace() or at is None:
            return None
        return Turn(role, text, self.id, _folder(self.cwd), at, self.route)


@dataclass(frozen=True)
class Transcripts:
    """A tool's transcripts, which hold one JSON object on each line."""

    parse_line: Callable[[bytes, Session], Turn | None]
    """Brings the session up to date. None for a line that is not a turn, or is damaged."""
    begin: Callable[[Path], Session] = lambda _: Session()
    """What is known of a session before its first line."""

    def turns(self, path: Path) -> Iterator[Turn]:
        """A file that cannot be read has none."""
        with contextlib.suppress(OSError):
            if path.is_file():
                session = self.begin(path)
                with path.open("rb") as file:
                    lines = iter(partial(file.readline, MAX_LINE_BYTES), b"")  # A longer one's pieces are no JSON.
                    yield from filter(None, (self.parse_line(line, session) for line in lines))


class Block(msgspec.Struct):
    """One part of a message."""

    type: str
    text: str = ""


def texts_in(content: str | list[Block]) -> list[str]:
    return [content] if isinstance(content, str) else [block.text for block in content if block.type == "text"]


def tagged(text: str, tag: str) -> str | None:
    """What lies between the first opening of `tag` and its last closing."""
    inside, closed, _ = text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")
    return inside if closed else None


def decode[Row](decoder: msgspec.json.Decoder[Row], line: bytes) -> Row | None:
    """The row on `line`, if it is of the decoder's type."""
    if holds_over(line, MAX_VALUES):
        return None
    try:
        return decoder.decode(line)
    except msgspec.ValidationError, RecursionError:
        return None
    except ValueError:
        pass  # It may only have a BOM, a stray byte or half of a surrogate pair.
    try:
        return decoder.decode(msgspec.json.encode(parse_record(line.removeprefix(b"\xef\xbb\xbf"))))
    except ValueError, RecursionError:
        return None


_folder = lru_cache(maxsize=256)(absolute)
