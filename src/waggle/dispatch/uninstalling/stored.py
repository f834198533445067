"""The store, as uninstalling uses it: with no sidecar, which would start schedules, and even if it is damaged."""

import sqlite3
from contextlib import suppress
from functools import cached_property

from waggle.errors import Unavailable
from waggle.settings import Home
from waggle.store import Store
from waggle.store.schema import read_only


class Stored:
    def __init__(self, home: Home) -> None:
        self._path = home.store

    def peek(self, sql: str) -> list[str] | None:
        """One column, read without changing a byte. None if that part of the store cannot be read."""
        if not self._path.exists():
            return []
        try:
            with read_only(self._path) as db:
                return [value for (value,) in db.execute(sql)]
        except sqlite3.Error:
            return None

    @cached_property
    def store(self) -> Store | None:
        """For recording what was removed, once the sidecar has stopped. A damaged store is left untouched."""
        with suppress(Unavailable):
            return Store(self._path) if self._path.exists() else None
        return None
