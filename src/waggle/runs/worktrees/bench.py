"""Turns folders into git trees and back, byte for byte, whatever is in them.

A bench is a throwaway git directory that shares a repository's objects and nothing else. With no configuration there
is no hook, filter or driver that a file could call on, and with every attribute unset no line ending is converted.
"""

import os
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from waggle.errors import Conflict
from waggle.git import checked_git, fields, git

_ATTRIBUTES = "* -text -filter -ident !eol !working-tree-encoding !diff !merge\n"
_CARRIED_OVER = r"^core\.(excludesfile|ignorecase|precomposeunicode|sharedrepository)$"
_IDENTITY = ("-c", "user.name=Waggle", "-c", "user.email=waggle@localhost")


@dataclass(frozen=True)
class Bench:
    folder: Path
    index: Path
    variables: dict[str, str]
    settings: list[str]

    def git(self, *args: str, stdin: Iterable[str] = (), index: Path | None = None) -> bytes:
        env = self.variables | {"GIT_INDEX_FILE": str(index or self.index)}
        data = b"".join(os.fsencode(field) + b"\0" for field in stdin)
        return checked_git(self.folder, *self.settings, *args, stdin=data, env=env)

    def id_from(self, *args: str) -> str:
        return self.git(*args).decode().strip()

    def commit(self, tree: str, message: str, parent: str | None = None) -> str:
        return self.id_from(*_IDENTITY, "commit-tree", tree, "-m", message, *(["-p", parent] if parent else []))

    def record(self, also: Iterable[str] = (), without: Collection[str] = (), *, new_files: bool = True) -> str:
        """The tree of the folder as it is: the files in the index, those named in `also`, and new ones not ignored.

        `without` names files, and folders with a closing slash, that are not to be added.
        """
        known = fields(self.git("ls-files", "-z"))
        self._update([*known, *(name for name in also if not is_among(name, without))])
        if new_files:
            self._update(self._new_files(without))
        return self.id_from("write-tree")

    def ignored(self, without: Collection[str]) -> list[str]:
        names = fields(self.git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"))
        return [name for name in names if not is_among(name, without)]

    def _update(self, names: list[str]) -> None:
        """Not `git add`, which runs git inside a nested repository, under that repository's configuration."""

        @cache
        def is_folder(name: str) -> bool:
            return not name or (is_folder(os.path.dirname(name)) and stat.S_ISDIR(self._mode(name)))

        def is_file(name: str) -> bool:
            return is_folder(os.path.dirname(name)) and stat.S_IFMT(self._mode(name)) in (stat.S_IFREG, stat.S_IFLNK)

        if names:
            present = set(filter(is_file, names))
            self.git("update-index", "--force-remove", "-z", "--stdin", stdin=set(names) - present)
            self.git("update-index", "--add", "--replace", "-z", "--stdin", stdin=sorted(present))

    def _mode(self, name: str) -> int:
        try:
            return os.lstat(os.path.join(self.folder, name)).st_mode
        except FileNotFoundError, NotADirectoryError:
            return 0

    def _new_files(self, without: Collection[str]) -> list[str]:
        """Git stops at a nested repository unless it tracks a file there, so for a moment it is told that it does."""
        entered: list[str] = []
        while True:
            others = fields(self.git("ls-files", "-z", "--others", "--exclude-standard"))
            names = [name for name in others if not is_among(name, without)]
            nested = {f"{name}.waggle-placeholder" for name in names if name.endswith("/")}.difference(entered)
            if not nested:
                return [*names, *entered]
            empty = self.id_from("hash-object", "--stdin")
            self.git("update-index", "-z", "--index-info", stdin=(f"100644 {empty}\t{name}" for name in nested))
            entered += nested


@contextmanager
def bench(repository: Path | None, folder: Path, index: Path | None = None) -> Iterator[Bench]:
    """A bench for `folder`, whose index starts as a copy of `index`, or empty."""
    hashing = repository and git(repository, "--git-dir=.", "rev-parse", "--show-object-format")
    if not repository or not hashing:
        raise Conflict(f"The repository {repository} is gone; restore it, or take the files from {folder} by hand.")
    carried = fields(git(repository, "--git-dir=.", "config", "-z", "--get-regexp", _CARRIED_OVER))
    with tempfile.TemporaryDirectory(prefix="waggle-git-") as name:
        own = Path(name)
        for part in ("refs", "info"):
            (own / part).mkdir()
        (own / "HEAD").write_text("ref: refs/heads/none\n")
        (own / "config").write_bytes(b"[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = " + hashing)
        (own / "info/attributes").write_text(_ATTRIBUTES)
        (own / "info/exclude").symlink_to(repository / "info/exclude")
        if index:
            shutil.copy2(index, own / "index")  # with its time, by which git knows whose times to distrust
        variables = {
            "GIT_DIR": name,
            "GIT_WORK_TREE": str(folder),
            "GIT_OBJECT_DIRECTORY": str(repository / "objects"),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        settings = [part for setting in carried for part in ("-c", setting.replace("\n", "=", 1))]
        yield Bench(folder, own / "index", variables, settings)


def tracked_in(checkout: Path) -> list[str]:
    """The files that the user's git tracks, which an ignore rule does not hide, and those of its submodules."""
    return fields(git(checkout, "ls-files", "-z", "--recurse-submodules") or checked_git(checkout, "ls-files", "-z"))


def is_among(name: str, paths: Collection[str]) -> bool:
    return bool(paths) and (
        name in paths or any(name[: at + 1] in paths for at, char in enumerate(name) if char == "/")
    )
