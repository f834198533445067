"""A file in the home for each worktree on disk, so that its work can be found even when the store is damaged."""

import contextlib

from pydantic import ValidationError

from waggle.runs.worktrees.site import Worktree
from waggle.settings import Home, write_private


def enter(home: Home, worktree: Worktree) -> None:
    path = home.worktrees / f"{worktree.site.id}.json"
    if worktree.removed:
        path.unlink(missing_ok=True)
    else:
        home.worktrees.mkdir(mode=0o700, exist_ok=True)
        write_private(path, worktree.model_dump_json())


def read(home: Home) -> list[Worktree]:
    found = []
    for path in sorted(home.worktrees.glob("*.json")):
        with contextlib.suppress(OSError, ValidationError):
            found.append(Worktree.model_validate_json(path.read_bytes()))
    return found
