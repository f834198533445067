"""Keeps the entries of a workspace in memory and up to date.

The store gives a page of frames a new version at any change, so only such pages are read again, and of
those only the frames that changed if they are few.
"""

import json
import logging
import math
import re
import sqlite3
import threading
import time
from collections.abc import Sequence

import numpy as np

from waggle.memory.entries import COLUMNS, FIELDS, Entries, Table
from waggle.memory.frames import searchable_text
from waggle.memory.terms import indexable, scratch_index
from waggle.store import Store

PAGE = 1024
"""As in the store's triggers."""
QUIET_S = 2

_IN_PAGE = f"workspace_id = ?1 AND seq >= ?2 * {PAGE} AND seq < (?2 + 1) * {PAGE} AND superseded_by IS NULL"
_PAGE = f"SELECT {COLUMNS} FROM frames JOIN vectors USING (seq) WHERE {_IN_PAGE}"
_POSTINGS = "SELECT group_concat(doc) FROM (SELECT doc FROM frame_postings WHERE term = ? LIMIT ?)"

log = logging.getLogger(__name__)


class Catalog:
    """Of all live frames. Any thread may use it: `entries` is replaced, never changed."""

    _VERSION = "version"

    def __init__(self, store: Store, workspace_id: str) -> None:
        self._store = store
        self._workspace_id = workspace_id
        self._versions: dict[int, int] = {}
        self._turn = threading.Lock()
        self.entries = Entries.of([])

    def catch_up(self, wait_s: float = math.inf) -> bool:
        """False if time ran out. The newest pages are read first, and the next call goes on from there."""
        deadline_s = time.monotonic() + wait_s
        if not self._turn.acquire(timeout=min(wait_s, threading.TIMEOUT_MAX)):
            return False
        try:
            sql = f"SELECT page, {self._VERSION} FROM catalog_pages WHERE workspace_id = ? AND {self._VERSION} NOTNULL"
            versions = {row[0]: row[1] for row in self._store.rows(sql, self._workspace_id)}
            fresh = dict.fromkeys(self._versions.keys() - versions.keys(), Entries.of([]))
            for page, _ in sorted(versions.items() - self._versions.items(), reverse=True):
                if time.monotonic() < deadline_s:
                    fresh[page] = self._read(page)
            if fresh:
                self.entries = _spliced(self.entries, fresh)
            known = self._versions | {page: versions.get(page, 0) for page in fresh}
            self._versions = {page: version for page, version in known.items() if page in versions}
            return self._versions == versions
        finally:
            self._turn.release()

    def postings(self, term: str, limit: int = -1) -> Table:
        """The `seq` of a frame for each time that it has `term`. Some may not be in this catalog."""
        return np.fromstring(self._listed(term, limit) or "", np.int64, sep=",")

    def _listed(self, term: str, limit: int) -> str | None:
        listed: str | None = self._store.value(_POSTINGS, term, limit)
        return listed

    def _read(self, page: int) -> Entries:
        if changed := self._changed_in(page):
            known = self.entries[_span(self.entries, page)]
            rows = self._store.rows(
                f"{_PAGE} AND (seq > ?3 OR +seq IN (SELECT value FROM json_each(?4)))",
                *(self._workspace_id, page, int(known.seq.max(initial=0)), json.dumps(changed)),
            )
            return _amended(known, changed, Entries.of(rows))
        sql = "SELECT entries FROM catalog_copies WHERE workspace_id = ? AND page = ?"
        if (copy := self._store.value(sql, self._workspace_id, page)) is not None:
            return Entries(np.frombuffer(copy, np.int64).reshape(FIELDS, -1))
        return _read_page(self._store, self._workspace_id, page)

    def _changed_in(self, page: int) -> list[int]:
        """The `seq` of what has changed since it was read, less some that are new. Empty if its trail is too short."""
        if page not in self._versions:
            return []
        sql = "SELECT trail FROM catalog_pages WHERE workspace_id = ? AND page = ?"
        trail = self._store.value(sql, self._workspace_id, page) or b""
        _, found, since = trail.partition(b" %x:" % (self._versions[page] & 0xFFFFFFFF))
        return sorted({page * PAGE + int(offset) for offset in re.findall(rb":(\d+)", found + since)})


class NoteCatalog(Catalog):
    """Of the notes alone, with a keyword index of their own: no number of other frames slows it."""

    _VERSION = "notes_version"

    def __init__(self, store: Store, workspace_id: str) -> None:
        super().__init__(store, workspace_id)
        self._index = scratch_index()
        self._index_turn = threading.Lock()
        self._indexed: set[int] = set()

    def _listed(self, term: str, limit: int) -> str | None:
        with self._index_turn:
            listed: str | None = self._index.execute(_POSTINGS, (term, limit)).fetchone()[0]
        return listed

    def _read(self, page: int) -> Entries:
        rows = self._store.rows(
            f"SELECT {COLUMNS}, title, content FROM frames INDEXED BY frames_notes JOIN vectors USING (seq)"
            f" WHERE {_IN_PAGE} AND kind != 'excerpt' AND origin != 'repository' ORDER BY seq",
            *(self._workspace_id, page),
        )
        self._add_to_index([row for row in rows if row["seq"] not in self._indexed])
        return Entries.of(rows)

    def _add_to_index(self, rows: Sequence[sqlite3.Row]) -> None:
        texts = [(row["seq"], indexable(searchable_text(row["title"], row["content"]))) for row in rows]
        with self._index_turn, self._index:
            self._index.executemany("INSERT INTO frame_terms (rowid, text) VALUES (?, ?)", texts)
        self._indexed.update(seq for seq, _ in texts)


class Copier:
    """Stores a copy of every full page once the store is quiet, so that the first search need not read the frames."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._changed = threading.Event()

    def start(self) -> None:
        self.nudge()
        threading.Thread(target=self._keep_up, name="catalog", daemon=True).start()

    def nudge(self) -> None:
        self._changed.set()

    def _keep_up(self) -> None:
        while self._changed.wait():
            self._changed.clear()
            time.sleep(QUIET_S)
            try:
                self._copy()
            except sqlite3.Error as error:
                log.warning("The catalog could not be copied: %s", error)

    def _copy(self) -> None:
        for workspace_id, page, version in self._store.rows(
            "SELECT workspace_id, page, version FROM catalog_pages LEFT JOIN catalog_copies USING (workspace_id, page)"
            " WHERE catalog_copies.rowid IS NULL AND page < ?",
            self._store.last_seq("frames") // PAGE,
        ):
            if self._changed.is_set():
                return
            self._store.change(
                "INSERT INTO catalog_copies SELECT workspace_id, page, ? FROM catalog_pages"
                " WHERE workspace_id = ? AND page = ? AND version = ?",
                *(_read_page(self._store, workspace_id, page).table.tobytes(), workspace_id, page, version),
            )


def _read_page(store: Store, workspace_id: str, page: int) -> Entries:
    return Entries.of(store.rows(f"{_PAGE} ORDER BY seq", workspace_id, page))


def _span(entries: Entries, page: int) -> slice:
    return slice(*np.searchsorted(entries.seq, [page * PAGE, (page + 1) * PAGE]))


def _amended(entries: Entries, changed: Sequence[int], fresh: Entries) -> Entries:
    """Those of `changed` that are not in `fresh` are gone."""
    both = Entries(np.concatenate([entries.table[:, ~np.isin(entries.seq, changed)], fresh.table], axis=1))
    return both[np.argsort(both.seq)]


def _spliced(entries: Entries, fresh: dict[int, Entries]) -> Entries:
    parts, kept_from = [], 0
    for page in sorted(fresh):
        span = _span(entries, page)
        parts += [entries.table[:, kept_from : span.start], fresh[page].table]
        kept_from = span.stop
    return Entries(np.concatenate([*parts, entries.table[:, kept_from:]], axis=1))
