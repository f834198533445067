"""What an agent changed in a worktree."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from waggle.errors import Conflict
from waggle.git import checked_git, fields
from waggle.runs.worktrees.bench import Bench, bench
from waggle.runs.worktrees.making import git_record
from waggle.runs.worktrees.site import Site
from waggle.wire import Model

Status = Literal["added", "modified", "deleted", "renamed"]
_STATUSES: dict[str, Status] = {"A": "added", "D": "deleted", "R": "renamed"}


class ChangedFile(Model):
    path: str
    status: Status
    added: int | None
    """Lines; None for a binary file."""
    removed: int | None
    old_path: str | None = None


@dataclass(frozen=True)
class Diff:
    bench: Bench
    before: str
    after: str
    leavings: Collection[str]

    def files(self) -> list[ChangedFile]:
        kinds = iter(fields(self._compare("-z", "--name-status")))
        counts = iter(fields(self._compare("-z", "--numstat")))
        files = []
        for kind, count in zip(kinds, counts, strict=True):
            old_path = None
            if kind.startswith("R"):  # Both listings then give both names.
                old_path, _, _ = legible(next(kinds)), next(counts), next(counts)
            added, removed = (int(lines) if lines.isdecimal() else None for lines in count.split("\t")[:2])
            path, status = legible(next(kinds)), _STATUSES.get(kind[0], "modified")
            files.append(ChangedFile(path=path, status=status, added=added, removed=removed, old_path=old_path))
        return files

    def ignored(self) -> list[str]:
        """What the run made that git ignores. It is never applied."""
        return [legible(name) for name in self.bench.ignored(without=self.leavings)]

    def patch(self, *, binary: bool) -> bytes:
        return self._compare("--binary" if binary else "--patch")

    def _compare(self, *options: str) -> bytes:
        return self.bench.git("-c", "core.quotePath=false", "diff-tree", "-r", "-M", *options, self.before, self.after)


@contextmanager
def diff_of(site: Site) -> Iterator[Diff]:
    """Files are compared as they lie, so it makes no difference whether the agent committed them."""
    if site.path.is_symlink() or not site.path.is_dir():
        raise Conflict(f"The worktree {site.path} is gone; restore it, or close it with `waggle runs discard`.")
    with bench(site.repository, site.path, site.index) as tools:
        before = checked_git(site.path.parent, f"--git-dir={site.repository}", "rev-parse", f"{site.ref}^{{tree}}")
        record = git_record(site)
        # An ignored file counts if the agent added it on purpose.
        staged = fields(tools.git("ls-files", "-z", index=record / "index")) if record else []
        leavings = set(fields(site.leavings.read_bytes()))
        yield Diff(tools, before.decode().strip(), tools.record(also=staged, without=leavings), leavings)


def legible(name: str) -> str:
    """A file's name need not be UTF-8, and JSON must be."""
    return os.fsencode(name).decode(errors="backslashreplace")
