"""Where a folder lies: in which repository, and in which of its checkouts."""

import contextlib
import os
import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from waggle.errors import BadInput
from waggle.git import GitFailed, checked_git

SETTLED_S = 2
"""Some file systems keep times no finer, so a second change within it might not show."""
_NO_CHECKOUT = ("not a git repository", "must be run in a work tree", "invalid gitfile format")


@dataclass(frozen=True)
class Place:
    """Where a folder lies. Worktrees and subfolders of one repository differ only in `checkout` and `head`."""

    key: Path
    root: Path
    checkout: Path
    birthmark: str | None = None
    """Tells this repository from another that is later made at the same path. None for a plain folder."""
    head: str | None = None


class GitEntries(NamedTuple):
    """A value that changes when a `.git` at or above a folder does."""

    folder: str
    found: tuple[tuple[str, int], ...]
    """Each with its time of change in nanoseconds, the nearest first."""


def locate(folder: Path) -> Place:
    if not folder.is_absolute() or not os.path.isdir(folder):
        raise BadInput(f"{folder} is not a folder; give the absolute path of one that exists.")
    if "\n" in str(folder.resolve()):  # git's answer could not be told apart.
        raise BadInput(f"The name of the folder {str(folder)!r} holds a line break; rename it.")
    try:
        question = ("rev-parse", "--git-common-dir", "--show-toplevel", "--revs-only", "HEAD")
        found = checked_git(folder, *question, env={"LC_ALL": "C"})
    except GitFailed as failure:
        # A repository that git cannot read just now must not pass for a new folder, with no memory and no policy.
        if git_entries(str(folder)).found and not any(words in str(failure) for words in _NO_CHECKOUT):
            raise
        folder = folder.resolve()
        return Place(folder, folder, folder)
    common_dir, top, *head = os.fsdecode(found).rstrip("\n").split("\n")
    common, checkout = (folder / common_dir).resolve(), Path(top).resolve()
    key, root = (common.parent, common.parent) if common.name == ".git" else (common, checkout)
    return Place(key, root, checkout, _birthmark(common), head[0] if head else None)


def relocate(folder: Path) -> Place:
    """As `locate`, but git is asked again only once `.git` has changed: whatever moves HEAD takes a lock in there."""
    entries = git_entries(str(folder))
    git_dir, changed_ns = next(iter(entries.found), ("", 0))
    is_settled = os.path.isdir(git_dir) and os.path.isdir(folder) and changed_ns / 1e9 < time.time() - SETTLED_S
    return _located(folder, entries) if is_settled else locate(folder)


@lru_cache(maxsize=256)
def _located(folder: Path, _: GitEntries) -> Place:
    return locate(folder)


def _birthmark(common: Path) -> str:
    # git writes `description` when it creates a repository and never again. Inode numbers alone get reused.
    try:
        return str((common / "description").stat().st_mtime_ns)
    except FileNotFoundError:
        return f"inode {common.stat().st_ino}"


def git_entries(folder: str) -> GitEntries:
    found = []
    real = above = os.path.realpath(folder)
    while True:
        with contextlib.suppress(OSError):
            found.append((f"{above}/.git", _changed_ns(f"{above}/.git")))
        if not above:
            return GitEntries(real, tuple(found))
        above = above.rpartition("/")[0]


def _changed_ns(git_dir: str) -> int:
    """A repository that keeps its refs in a reftable takes their locks in there."""
    return max(os.stat(path).st_ctime_ns for path in (git_dir, *filter(os.path.isdir, [f"{git_dir}/reftable"])))
