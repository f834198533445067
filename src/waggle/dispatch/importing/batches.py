"""What passes between the sidecar and its worker. Paths are bytes, since not every one is text."""

import os
from pathlib import Path
from typing import Literal

from msgspec import Struct

from waggle.memory.shelf import Row

MAX_ROWS = 2500
MAX_CHARS = 1_000_000
"""A batch is stored in one transaction, which a hook may have to wait for."""

Form = Literal["transcript", "database", "document", "export"]


class Bookmark(Struct, omit_defaults=True):
    stamp: str = ""
    """The file as it was when reading began."""
    is_finished: bool = False
    offset: int = 0
    fingerprint: str = ""
    """Of the bytes that were read, which an append leaves as they are."""
    session: str = ""
    """The parser's `Session`, as JSON."""
    began_at: int | None = None
    exchange: list[str] = []
    """The keys of the last prompt and its answer."""
    versions: dict[str, str] = {}
    """Of each conversation in a database."""
    memory_of: str | None = None
    """The tool whose memory file this is."""


class Source(Struct):
    raw_path: bytes
    form: Form
    tool: str | None = None
    folder: bytes = b""
    """The project of whatever names none itself."""
    workspace_id: str = ""
    """Where the user put it. This outranks `folder`."""
    personal: bool = False
    bookmark: Bookmark | None = None
    size: int = 0

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.raw_path))


class Turns(Struct, tag=True):
    """A stretch of one session."""

    source: int
    folder: str | None
    began_at: int
    rows: list[Row]
    exchanges: list[str]
    """For each row, the keys of the prompt and the answer before it."""


class Passages(Struct, tag=True):
    source: int
    rows: list[Row]


class Outline(Struct, tag=True):
    """All that a document now holds. Any other passage whose key starts with `prefix` is stale."""

    source: int
    prefix: str
    keys: list[str]


class Restored(Struct, tag=True):
    """Frames of one workspace, out of an export."""

    source: int
    root: str | None
    named: str | None
    rows: list[Row]
    ids: list[str]
    successors: list[str | None]


class Reached(Struct, tag=True):
    source: int
    bookmark: Bookmark


class Problem(Struct, tag=True):
    source: int
    text: str


Part = Turns | Passages | Outline | Restored | Reached | Problem


class Batch(Struct):
    parts: list[Part] = []
    damaged: int = 0
    read_bytes: int = 0
    """Since the import began."""
    is_last: bool = False


class Read(Struct):
    """Answered with batches, up to the last."""

    sources: list[Source]
    env: dict[str, str]
    destinations: dict[str, str] | None
    """The user's names for endpoints. None while `config.toml` is broken."""
