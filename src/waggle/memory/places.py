"""Where a folder lies: in which repository, and in which of its checkouts."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

from waggle.errors import BadInput
from waggle.git import GitFailed, checked_git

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


def locate(folder: Path) -> Place:
    if not folder.is_absolute() or not os.path.isdir(folder):
        raise BadInput(f"{folder} is not a folder; give the absolute path of one that exists.")
    try:
        question = ("rev-parse", "--git-common-dir", "--show-toplevel", "--revs-only", "HEAD")
        found = checked_git(folder, *question, env={"LC_ALL": "C"})
    except GitFailed as failure:
        # A repository that git cannot read just now must not pass for a new folder, with no memory and no policy.
        if git_entries(str(folder))[1:] and not any(words in str(failure) for words in _NO_CHECKOUT):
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


def git_entries(folder: str) -> tuple[object, ...]:
    """A value that changes when a `.git` at or above `folder` does."""
    entries: list[object] = [os.path.realpath(folder)]
    above = str(entries[0])
    while True:
        with contextlib.suppress(OSError):
            entries.append((above, os.stat(f"{above}/.git").st_ctime_ns))
        if not above:
            return tuple(entries)
        above = above.rpartition("/")[0]
