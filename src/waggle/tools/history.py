"""What a tool has kept of its past: conversations, in transcripts or a database, and memory files."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from waggle.executor import Env
from waggle.tools.config_files import Table
from waggle.tools.reading import parse_record
from waggle.tools.routes import Address
from waggle.tools.transcripts import Turn

_WAL_FORMAT_AT, _WAL_FORMAT = 18, b"\x02"


@dataclass(frozen=True)
class MemoryFile:
    path: Path
    project: Path | None = None
    """None if it is about the user, or about all of their projects."""
    personal: bool = False


@dataclass(frozen=True)
class Conversation:
    """One session in a database."""

    id: str
    version: str
    """Changes whenever its turns do."""
    turns: Callable[[], Iterable[Turn | None]]
    """In order, with None for a damaged record."""


@dataclass(frozen=True)
class Database:
    tables: frozenset[str]
    """Together they tell it from another program's."""
    conversations: Callable[[sqlite3.Connection, Path], Iterable[Conversation]]


class History(Protocol):
    """Where one tool keeps its past. Its files of lines are read by its `Transcripts`."""

    @property
    def database(self) -> Database | None:
        return None

    def databases(self, env: Env) -> Iterable[Path]:
        """Where they would be. Like the other paths, they need not exist."""
        return ()

    def transcripts(self, env: Env) -> Iterable[Path]:
        return ()

    def memory_files(self, env: Env) -> Iterable[MemoryFile]:
        return ()

    def address(self, route: str, project: Path | None, env: Env) -> Address:
        """Where a turn with this `route` went. What the route leaves open is taken from today's settings."""


@contextmanager
def read_only(path: Path) -> Iterator[sqlite3.Connection]:
    """Another program's database. Even `mode=ro` would create or write the files beside one that keeps a log."""
    path = path.resolve()
    with path.open("rb") as file:
        keeps_log = file.read(_WAL_FORMAT_AT + 1)[_WAL_FORMAT_AT:] == _WAL_FORMAT
    has_log, is_shared = (Path(f"{path}-{suffix}").exists() for suffix in ("wal", "shm"))
    options = "readonly_shm=1" if is_shared else "vfs=unix-none"
    options = "" if not keeps_log else options if has_log else "immutable=1"
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro&{options}", uri=True)) as db:
        if "vfs" in options:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")  # It takes no lock, and keeps the log's index in memory.
        db.row_factory = sqlite3.Row
        db.text_factory = lambda data: data.decode(errors="replace")
        yield db


def table_names(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def record_in(value: object) -> Table | None:
    """The JSON object in a column."""
    data = value.encode() if isinstance(value, str) else value
    return parse_record(data) if isinstance(data, bytes) else None


def instant(value: object, per_second: int = 1) -> datetime | None:
    """A time that is kept as ISO 8601 or counted from 1970."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, str):
            return datetime.fromisoformat(value).astimezone(UTC)
        if isinstance(value, int | float) and value > 0:
            return datetime.fromtimestamp(value / per_second, UTC)
    return None


def slug(path: Path | str) -> str:
    """As tools name a project's folder. Each has its own rule for runs of punctuation, so those count as one."""
    return re.sub(r"[^A-Za-z0-9]+", "-", str(path)).strip("-")


def folder_named(name: str) -> Path | None:
    """The existing folder that a tool would give this name, if there is just one."""

    def search(folder: Path, rest: str) -> Iterator[Path]:
        if not rest:
            yield folder
            return
        with suppress(OSError):
            for entry in os.listdir(folder):
                if (start := slug(entry)) and f"{rest}-".startswith(f"{start}-") and os.path.isdir(folder / entry):
                    yield from search(folder / entry, rest[len(start) + 1 :])

    found = list(search(Path("/"), slug(name)))
    return found[0] if len(found) == 1 else None
