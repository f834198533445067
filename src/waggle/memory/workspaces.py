"""Which project a folder belongs to."""

import contextlib
import os
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from pydantic import Field

from waggle.errors import BadInput, Conflict, NotFound
from waggle.git import GitFailed, checked_git, git
from waggle.store import Store
from waggle.wire import Model, new_id

WorkspaceName = Annotated[str, Field(pattern=r"^[^/\x00-\x1f]{1,200}$")]
"""An id that the user chose."""
_NO_CHECKOUT = ("not a git repository", "must be run in a work tree", "invalid gitfile format")


class Workspace(Model):
    id: str
    root: Path
    name: str
    checkout: Path = Field(exclude=True)
    """The worktree that was opened last. Its HEAD is the one whose docs are indexed."""


@dataclass(frozen=True)
class Place:
    """Where a folder lies. Worktrees and subfolders of one repository differ only in `checkout` and `head`."""

    key: Path
    root: Path
    checkout: Path
    birthmark: str | None = None
    """Tells this repository from another that is later made at the same path. None for a plain folder."""
    head: str | None = None


def locate(folder: Path) -> Place:
    if not folder.is_absolute() or not os.path.isdir(folder):
        raise BadInput(f"{folder} is not a folder; give the absolute path of one that exists.")
    try:
        question = ("rev-parse", "--git-common-dir", "--show-toplevel", "--revs-only", "HEAD")
        found = checked_git(folder, *question, env={"LC_ALL": "C"})
    except GitFailed as failure:
        # A repository that git cannot read just now must not pass for a new folder, with no memory and no policy.
        if _git_entries(str(folder))[1:] and not any(words in str(failure) for words in _NO_CHECKOUT):
            raise
        folder = folder.resolve()
        return Place(folder, folder, folder)
    common_dir, top, *head = os.fsdecode(found).splitlines()
    common, checkout = (folder / common_dir).resolve(), Path(top).resolve()
    key, root = (common.parent, common.parent) if common.name == ".git" else (common, checkout)
    return Place(key, root, checkout, _birthmark(common), head[0] if head else None)


def _birthmark(common: Path) -> str:
    # git writes `description` when it creates a repository and never again. Inode numbers alone get reused.
    try:
        return str((common / "description").stat().st_mtime_ns)
    except FileNotFoundError:
        return f"inode {common.stat().st_ino}"


def _git_entries(folder: str) -> tuple[object, ...]:
    entries: list[object] = [os.path.realpath(folder)]
    above = str(entries[0])
    while True:
        with contextlib.suppress(OSError):
            entries.append((above, os.stat(f"{above}/.git").st_ctime_ns))
        if not above:
            return tuple(entries)
        above = above.rpartition("/")[0]


class Workspaces:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._recent = lru_cache(maxsize=256)(lambda folder, named, _: self.open(locate(folder), named))
        self.on_named: list[Callable[[Workspace, Path], object]] = []
        """Told the root of a project in which a workspace is used by name."""

    def look_again(self) -> None:
        self._recent.cache_clear()

    def around(self, folder: Path, named: str | None = None) -> Workspace:
        """As `open`, but git is asked only when a `.git` at or above `folder` has changed."""
        return self._recent(folder, named, _git_entries(str(folder)))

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

    def place(self, workspace_id: str, folder: Path | None = None) -> Place:
        """Where work on a workspace would happen now: in `folder`'s checkout, or else at its root."""
        row = self._row(workspace_id)
        folder = folder or Path(row["root"])
        if not os.path.isdir(folder):
            raise Conflict(f"The workspace's folder {folder} no longer exists; restore it, or work from another.")
        place = locate(folder)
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
