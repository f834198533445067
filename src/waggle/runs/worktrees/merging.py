"""Brings a worktree's changes into the user's files. Their index is never written."""

import os
import stat
from pathlib import Path

from waggle.errors import Conflict
from waggle.git import GitFailed, fields
from waggle.runs.worktrees.bench import Bench, bench, tracked_in
from waggle.runs.worktrees.diffs import Diff, legible
from waggle.runs.worktrees.site import Site

NAMED_CONFLICTS = 50


def merge(diff: Diff, site: Site) -> None:
    """Everything is merged in git's store first, so a conflict is known before any file is written."""
    if not (site.checkout / ".git").exists():
        raise Conflict(f"The checkout {site.checkout} is gone; restore it, or pipe `waggle runs diff` to `git apply`.")
    with bench(site.repository, site.checkout) as tools:
        touched = _names(tools, diff.before, diff.after, "DMT")
        now = tools.record(also=[*tracked_in(site.checkout), *touched])
        merged = _merged(tools, diff.before, now, diff.after)
        if taken := _taken(site.checkout, _names(tools, now, merged, "A"), set(_names(tools, now, merged, "D"))):
            raise _conflict(taken)
        modes = {name: (site.checkout / name).lstat().st_mode for name in _names(tools, now, merged, "M")}
        tools.git("read-tree", "-m", "-u", now, merged)
    for name, mode in modes.items():
        _keep_permissions(site.checkout / name, mode)


def _merged(tools: Bench, base: str, ours: str, theirs: str) -> str:
    trial = tools.index.with_name("trial")
    tools.git("read-tree", "-m", "-i", "--aggressive", base, ours, theirs, index=trial)
    on_both_sides = [entry.partition("\t")[2] for entry in fields(tools.git("ls-files", "-z", "-u", index=trial))]
    if not on_both_sides:
        return tools.git("write-tree", index=trial).decode().strip()
    parent = tools.commit(base, "base")
    sides = [tools.commit(tree, "side", parent) for tree in (ours, theirs)]
    command = ["-c", "merge.directoryRenames=false", "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"]
    try:
        return fields(tools.git(*command, *sides))[0]
    except GitFailed as failure:  # Before 2.38 git has no such merge, and prints no names.
        names = [name.removesuffix(f"~{sides[0]}").removesuffix(f"~{sides[1]}") for name in fields(failure.output)[1:]]
        raise _conflict(names or on_both_sides) from None


def _names(tools: Bench, before: str, after: str, kinds: str) -> list[str]:
    return fields(tools.git("diff-tree", "-r", "-z", "--name-only", f"--diff-filter={kinds}", before, after))


def _taken(checkout: Path, added: list[str], deleted: set[str]) -> list[str]:
    """The new files in whose place the user has something ignored, which git would overwrite without a word."""

    def stays(path: Path) -> bool:
        if path.is_dir() and not path.is_symlink():
            return any(map(stays, path.iterdir()))
        return os.path.lexists(path) and str(path.relative_to(checkout)) not in deleted

    def is_taken(name: str) -> bool:
        above = (checkout / folder for folder in reversed(Path(name).parents[:-1]))
        return stays(next((path for path in above if path.is_symlink() or path.is_file()), checkout / name))

    return list(filter(is_taken, added))


def _keep_permissions(path: Path, before: int) -> None:
    """Git knows only whether a file can be run, and would open a private one to all."""
    if stat.S_ISREG(before):
        runnable = (before & 0o444) >> 2 if path.stat().st_mode & stat.S_IXUSR else 0
        path.chmod(before & 0o666 | runnable)


def _conflict(names: list[str]) -> Conflict:
    names = sorted(set(map(legible, names)))
    more = f" and {len(names) - NAMED_CONFLICTS:,} more" if len(names) > NAMED_CONFLICTS else ""
    return Conflict(
        f"Nothing was changed, as your work conflicts with the run's in {', '.join(names[:NAMED_CONFLICTS])}{more};"
        " change them on either side and apply again, or take what you want from `waggle runs diff`."
    )
