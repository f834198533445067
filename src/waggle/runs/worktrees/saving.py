"""Saves all that was changed in a worktree as patches, so that the worktree can go."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from waggle.errors import Conflict
from waggle.git import checked_git, fields, git
from waggle.runs.worktrees.bench import bench, is_among
from waggle.runs.worktrees.diffs import Diff, diff_of
from waggle.runs.worktrees.site import Site


def save_work(site: Site, folder: Path) -> list[Path]:
    """What it has put in `folder`. If it raises, the worktree must stay."""
    if site.path.is_symlink() or not site.path.is_dir() or not site.leavings.exists():
        return []  # It is gone, or no agent ever started in it.
    stem = folder / f"{site.path.name}-{site.id[:8]}"
    if not site.repository or not git(site.repository, "--git-dir=.", "rev-parse", "--verify", site.ref):
        # With nothing to compare it to, any file may be the work.
        shutil.move(site.path, whole := _unused_name(stem, ""))
        return [whole]
    with diff_of(site) as diff:
        patches = {".patch": _checked_patch(diff), ".ignored.patch": _as_new_files(site, list(_the_rest(site, diff)))}
    heading = b"Work that was not applied to %s\n\n" % os.fsencode(site.checkout)
    return [_write(_unused_name(stem, suffix), heading + patch) for suffix, patch in patches.items() if patch]


def _checked_patch(diff: Diff) -> bytes:
    """It is about to be the only copy, so git shows first that it leads from the beginning to the end."""
    if patch := diff.patch(binary=True):
        trial, file = (diff.bench.index.with_name(name) for name in ("trial", "patch"))
        file.write_bytes(patch)
        diff.bench.git("read-tree", diff.before, index=trial)
        diff.bench.git("apply", "--cached", "--whitespace=nowarn", str(file), index=trial)
        if diff.bench.git("write-tree", index=trial).decode().strip() != diff.after:
            raise Conflict(f"A patch cannot hold the work in {diff.bench.folder}; copy what you want and delete it.")
    return patch


def _the_rest(site: Site, diff: Diff) -> Iterator[str]:
    """What the diff leaves out: ignored files, and those of the set-up's that have been changed since."""

    def fail(error: OSError) -> None:
        raise error

    in_diff, began_ns = set(fields(diff.bench.git("ls-files", "-z"))), site.leavings.stat().st_mtime_ns
    for parent, folders, files in os.walk(site.path, onerror=fail):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(parent, name) for name in (*folders, *files) if name != ".git"):
            name = str(path.relative_to(site.path))
            if name not in in_diff and (not is_among(name, diff.leavings) or path.lstat().st_ctime_ns > began_ns):
                yield name


def _as_new_files(site: Site, names: list[str]) -> bytes:
    """By way of a repository of its own: what the user's git ignores has no place among its objects."""
    with tempfile.TemporaryDirectory(prefix="waggle-git-") as scratch:
        checked_git(Path(scratch), "init", "--bare", "--template=", ".")
        with bench(Path(scratch), site.path) as tools:
            nothing = tools.id_from("write-tree")
            return _checked_patch(Diff(tools, nothing, tools.record(also=names, new_files=False), ()))


def _unused_name(stem: Path, suffix: str) -> Path:
    stem.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    names = (Path(f"{stem}{f'-{number}' if number > 1 else ''}{suffix}") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _write(path: Path, content: bytes) -> Path:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return path
