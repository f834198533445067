"""SQLite and its migrations. Only the sidecar opens the store."""

import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import batched, chain
from pathlib import Path
from typing import Any

from waggle.store.schema import prepare

ROWS_PER_INSERT = 125
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + micros * _MICROSECOND


class _Tenancy:
    """Lasts as long as its thread. A connection refers to itself, and would stay open until a full collection."""

    def __init__(self, db: sqlite3.Connection) -> None:
        weakref.finalize(self, db.close).atexit = False


class Store:
    """Any thread may read at any time, on a connection of its own. Writers take turns."""

    def __init__(self, path: Path) -> None:
        prepare(path)
        self._path = path
        self._local = threading.local()
        self._turn = threading.RLock()
        self._after_commit: list[Callable[[], None]] = []

    @property
    def _db(self) -> sqlite3.Connection:
        db: sqlite3.Connection | None = getattr(self._local, "db", None)
        if db is None:
            db = self._local.db = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
            self._local.tenancy = _Tenancy(db)
            db.row_factory = sqlite3.Row
            # NORMAL loses nothing when a process dies; only a power cut can take back the last commits.
            db.execute("PRAGMA synchronous = NORMAL")
            db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 8000")
        return db

    def rows(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        return self._db.execute(sql, values).fetchall()

    def row(self, sql: str, *values: Any) -> sqlite3.Row | None:
        return next(iter(self.rows(sql, *values)), None)

    def value(self, sql: str, *values: Any) -> Any:
        row = self.row(sql, *values)
        return row[0] if row else None

    def last_seq(self, table: str) -> int:
        """The highest `seq` that `table` has ever had, so that none is used twice."""
        return self.value("SELECT seq FROM sqlite_sequence WHERE name = ?", table) or 0

    def by_prefix(self, table: str, prefix: str, workspace_id: str | None = None) -> list[sqlite3.Row]:
        """The rows whose id starts with `prefix`: at most two, which is enough to tell that it is ambiguous."""
        sql = f"SELECT * FROM {table} WHERE id BETWEEN ? AND ? AND workspace_id = coalesce(?, workspace_id) LIMIT 2"
        return self.rows(sql, prefix.lower(), f"{prefix.lower()}~", workspace_id) if prefix else []

    def change(self, sql: str, *values: Any) -> int:
        """Run one writing statement and count the rows that it changed."""
        with self.transaction():
            return self._db.execute(sql, values).rowcount

    def change_many(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        with self.transaction():
            self._db.executemany(sql, rows)

    def insert(self, target: str, rows: Sequence[Sequence[Any]]) -> None:
        """Many rows to a statement, since each statement has a journal to keep and a sequence to update."""
        with self.transaction():
            for some in batched(rows, ROWS_PER_INSERT):
                marks = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
                self._db.execute(f"INSERT INTO {target} VALUES {marks}", list(chain.from_iterable(some)))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. A transaction inside another is part of it."""
        with self._turn:
            if self._db.in_transaction:
                yield
                return
            self._after_commit = []
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                yield
            actions = self._after_commit
        for action in actions:
            action()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Reads inside it all see one moment, and hold no writer up."""
        with self._db:
            self._db.execute("BEGIN")
            yield

    def copy_to(self, path: Path) -> None:
        """Write a whole, compact copy of the store into the empty file at `path`."""
        self._db.execute("VACUUM INTO ?", (str(path),))

    def after_commit(self, action: Callable[[], None]) -> None:
        """Inside a transaction: call `action` once other threads can see what it wrote."""
        self._after_commit.append(action)

    def checkpoint(self) -> None:
        """Empty the write-ahead log, and with it every older copy of a changed page."""
        with self._turn:
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
