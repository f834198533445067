"""Worktrees, which go only once the work in them is saved."""

import contextlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from waggle.dispatch.uninstalling.processes import working_in
from waggle.dispatch.uninstalling.step import Done, Step
from waggle.dispatch.uninstalling.stored import Stored
from waggle.errors import BadInput, Conflict
from waggle.runs.worktrees import Worktree, Worktrees, making, roll
from waggle.runs.worktrees.saving import save_work
from waggle.settings import Home
from waggle.tools.editing.change import remove_if_empty
from waggle.wire import now


def worktree_steps(home: Home, stored: Stored, patches: Path) -> Iterator[Step]:
    for worktree in _on_disk(home, stored):
        site = worktree.site
        if patches.is_relative_to(site.path.parent):
            raise BadInput(f"{patches} is in a worktree, and would go with it; give --patches another folder.")
        saving = f"save any unapplied work in {patches}, and " if worktree.state == "open" else ""
        action = f"{saving}remove the worktree {site.id[:8]} of {site.checkout}"
        yield Step("worktree", action, partial(_remove, home, stored, worktree, patches))


def _on_disk(home: Home, stored: Stored) -> list[Worktree]:
    """Where the store and the roll differ, the roll is the later."""
    known = []
    for row in stored.peek("SELECT worktree FROM worktrees") or ():
        with contextlib.suppress(ValidationError):
            known.append(Worktree.model_validate_json(row))
    by_id = {each.site.id: each for each in known if not each.removed and each.site.path.parent.exists()}
    by_id |= {each.site.id: each for each in roll.read(home)}
    return [each for each in by_id.values() if each.site.repository and each.site.path.parent.name == each.site.id]


def _remove(home: Home, stored: Stored, worktree: Worktree, patches: Path) -> Done:
    site = worktree.site
    if pids := working_in(site.path):
        raise Conflict(f"Process {pids[0]} is working in {site.path}; close it and run this again.")
    saved = [] if worktree.settled_at else save_work(site, patches)
    making.remove(site)
    remove_if_empty([*site.path.parents[1:3], *([site.repository / "worktrees"] if site.repository else [])])
    ending = (
        {} if worktree.settled_at else {"state": "expired", "settled_at": now(), "saved_in": patches if saved else None}
    )
    worktree = worktree.model_copy(update={"removed": True, **ending})
    roll.enter(home, worktree)
    if stored.store:
        Worktrees(stored.store, home).save(worktree)
    whole = any(map(Path.is_dir, saved)) and (
        "Its repository is gone, so the whole folder is kept. If that was only moved, `git worktree unlock`,"
        f" `git worktree prune` and `git update-ref -d refs/waggle/{worktree.site.id}` there clear git's record."
    )
    return Done(saved=saved, note=whole or None)
