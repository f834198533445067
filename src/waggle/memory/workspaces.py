"""Which project a folder belongs to."""

import os
import sqlite3
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from pydantic import Field

from waggle.errors import Conflict, NotFound
from waggle.git import git
from waggle.memory.places import Place, git_entries, locate
from waggle.store import Store
from waggle.wire import Model, new_id

WorkspaceName = Annotated[str, Field(pattern=r"^[^/\x00-\x1f]{1,200}$")]
"""An id that the user chose."""


class Workspace(Model):
    id: str
    root: Path
    name: str
    checkout: Path = Field(exclude=True)
    """The worktree that was opened last. Its HEAD is the one whose docs are indexed."""


class Workspaces:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._recent = lru_cache(maxsize=256)(lambda folder, named, _: self.open(locate(folder), named))
        self.on_named: list[Callable[[Workspace, Path], object]] = []
        """Told the root of a project in which a workspace is used by name."""

    def look_again(self) -> None:
        self._recent.cache_clear()

    def around(self, folder: Path, named: str | None = None) -> Workspace:
        """As `open`, but git is asked only when a `.git` at or above `folder` has changed. HEAD may have moved on."""
        return self._recent(folder, named, git_entries(str(folder)))

    def open(self, place: Place, named: str | None = None) -> Workspace:
        """The workspace at `place`, or the one with the id `named`. Either is created on first use."""
        if named:
            self._store.change(
                "INSERT OR IGNORE INTO workspaces (id, root, checkout) VALUES (?, ?, ?)",
                *(named, str(place.root), str(place.checkout)),
            )
            for listener in self.on_named:
                listener(self.get(named), place.root)
            return self.get(named)
        seen = (str(place.checkout), place.birthmark, place.head)
        row = self._at(place)
        if row and (row["checkout"], row["birthmark"], row["head"]) == seen:
            return _workspace(row)
        with self._store.transaction():
            row = self._at(place)
            if row and row["birthmark"] == place.birthmark:
                workspace_id = row["id"]
            else:
                known = self._strayed(place) or (row if row and _is_same_project(row, place) else None)
                workspace_id = known["id"] if known else new_id()
                self._store.change("UPDATE workspaces SET place = NULL WHERE place = ?", str(place.key))
                self._store.change(
                    "INSERT INTO workspaces (id, place, root, checkout) VALUES (?, ?, ?, '')"
                    " ON CONFLICT (id) DO UPDATE SET place = excluded.place, root = excluded.root",
                    *(workspace_id, str(place.key), str(place.root)),
                )
            self._store.change(
                "UPDATE workspaces SET checkout = ?, birthmark = ?, head = ? WHERE id = ?", *seen, workspace_id
            )
        return self.get(workspace_id)

    def get(self, workspace_id: str) -> Workspace:
        return _workspace(self._row(workspace_id))

    def all(self) -> list[Workspace]:
        return [_workspace(row) for row in self._store.rows("SELECT * FROM workspaces ORDER BY root")]

    def last_at(self, folder: Path, *, or_plain: bool) -> Workspace | None:
        """The repository, or perhaps the plain folder, that was last seen there. The disk is not asked."""
        row = self._store.row(
            "SELECT * FROM workspaces WHERE place IS NOT NULL AND ?1 IN (place, checkout)"
            " AND (birthmark IS NOT NULL OR ?2) ORDER BY place != ?1",
            *(str(folder), or_plain),
        )
        return _workspace(row) if row else None

    def last_above(self, folder: Path) -> Workspace | None:
        """The nearest repository that was last seen at or above it."""
        sql = "SELECT * FROM workspaces WHERE birthmark IS NOT NULL AND instr(? || '/', place || '/') = 1"
        row = self._store.row(f"{sql} ORDER BY length(place) DESC LIMIT 1", str(folder))
        return _workspace(row) if row else None

    def holder(self, workspace: Workspace, at_micros: int) -> str:
        """The id of the repository that was at its root at that time, of those that Waggle has known there."""
        # A birthmark is mostly the repository's time of creation, in nanoseconds.
        holders = self._store.rows(
            "SELECT id, CAST(birthmark AS INTEGER) / 1000 AS born_at FROM workspaces"
            " WHERE root = ? AND birthmark IS NOT NULL ORDER BY born_at",
            str(workspace.root),
        )
        by_then = [*holders[:1], *(row for row in holders if row["born_at"] <= at_micros)]
        return str(by_then[-1]["id"]) if by_then else workspace.id

    def place(self, workspace_id: str, folder: Path | None = None, find: Callable[[Path], Place] = locate) -> Place:
        """Where work on a workspace would happen now: in `folder`'s checkout, or else at its root."""
        row = self._row(workspace_id)
        folder = folder or Path(row["root"])
        if not os.path.isdir(folder):
            raise Conflict(f"The workspace's folder {folder} no longer exists; restore it, or work from another.")
        place = find(folder)
        if str(place.root) == row["root"] and row["birthmark"] and not _is_same_project(row, place):
            raise Conflict(f"{folder} now holds another project; run Waggle there to open it as a new workspace.")
        return place

    def _strayed(self, place: Place) -> sqlite3.Row | None:
        """This very repository, from before it was moved or something else stood in its place. A copy is not it."""
        for known in self._store.rows("SELECT * FROM workspaces WHERE birthmark = ?", place.birthmark):
            has_left = known["place"] is None or not os.path.exists(known["place"])
            if has_left and (known["root"] == str(place.root) or _has_last_commit(known, place)):
                return known
        return None

    def _at(self, place: Place) -> sqlite3.Row | None:
        return self._store.row("SELECT * FROM workspaces WHERE place = ?", str(place.key))

    def _row(self, workspace_id: str) -> sqlite3.Row:
        row = self._store.row("SELECT * FROM workspaces WHERE id = ?", workspace_id)
        if row is None:
            raise NotFound(f"There is no workspace {workspace_id!r}; get its id from POST /api/workspaces.")
        return row


def _is_same_project(known: sqlite3.Row, place: Place) -> bool:
    if known["birthmark"] == place.birthmark:
        return True
    if known["birthmark"] is None:
        # `git init` in a known folder, as opposed to a clone
        return b"\nclone: " not in b"\n" + (git(place.checkout, "reflog", "--format=%gs") or b"")
    return _has_last_commit(known, place)


def _has_last_commit(known: sqlite3.Row, place: Place) -> bool:
    """True of a fresh clone or a restored backup of the same repository."""
    return bool(known["head"]) and git(place.checkout, "cat-file", "-e", f"{known['head']}^{{commit}}") is not None


def _workspace(row: sqlite3.Row) -> Workspace:
    root = Path(row["root"])
    return Workspace(id=row["id"], root=root, name=root.name or str(root), checkout=row["checkout"])
