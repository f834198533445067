"""The machine as one caller sees it: where programs are looked for, and the PATH that they need."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from waggle.executor import Env
from waggle.tools.environment import home, search_path

# Where installers and version managers put programs. A shell that has not read its rc file has none on its PATH.
_USUAL_FOLDERS = (
    "~/.local/bin",
    "~/.npm-global/bin",
    "~/.volta/bin",
    "~/.bun/bin",
    "~/.local/share/pnpm",
    "~/Library/pnpm",
    "$NVM_DIR/versions/node/*/bin",
    "~/.nvm/versions/node/*/bin",
    "~/.local/share/fnm/aliases/default/bin",
    "$APPDATA/npm",
)
_WINDOWS_SUFFIXES = (".exe", ".cmd", ".bat")


@dataclass(frozen=True)
class Host:
    env: Env
    login_path: str = ""
    """The login shell's PATH, which is searched after that of `env`."""
    platform: str = sys.platform
    root: Path = Path("/")

    @cached_property
    def own_folders(self) -> list[Path]:
        return list(map(Path, search_path(self.env).split(os.pathsep)))

    @cached_property
    def folders(self) -> list[Path]:
        login = map(Path, filter(os.path.isabs, self.login_path.split(os.pathsep)))
        return list(dict.fromkeys([*self.own_folders, *login, *self.existing(*_USUAL_FOLDERS)]))

    def existing(self, *patterns: str) -> Iterator[Path]:
        """What matches each glob, highest version first. A glob starts with `/`, `~/` or `$VARIABLE/`."""
        for pattern in patterns:
            start, _, rest = pattern.partition("/")
            base = {"": self.root, "~": home(self.env)}.get(start) or Path(self.env.get(start[1:], ""))
            try:
                matches = list(base.glob(rest)) if base.is_absolute() else []
            except OSError:
                continue
            yield from sorted(matches, key=_numbers, reverse=True)

    def named(self, command: str, folders: Iterable[Path]) -> Iterator[Path]:
        """Every file of that name in `folders`, whether or not it can be run."""
        names = [command + suffix for suffix in _WINDOWS_SUFFIXES] if self.platform == "win32" else [command]
        paths = (folder / name for folder in folders for name in names)
        return (path for path in paths if os.path.lexists(path) and not os.path.isdir(path))

    def which(self, command: str, folders: Iterable[Path]) -> Path | None:
        return next(filter(is_program, self.named(command, folders)), None)

    def own_path_serves(self, program: Path) -> bool:
        """Whether the caller's PATH has `program`, and also `node` if there is one to be had."""
        node = self.which("node", self.folders)
        return all(path.parent in self.own_folders for path in (program, node) if path)

    def path_for(self, program: Path) -> str:
        """A PATH on which `program` finds its `node`: by preference the one that it was installed beside."""
        if self.own_path_serves(program):
            return search_path(self.env)
        beside = [program.parent] if self.which("node", [program.parent]) else []
        return os.pathsep.join(map(str, dict.fromkeys([*beside, *self.folders])))


def is_program(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def _numbers(path: Path) -> list[int]:
    return list(map(int, re.findall(r"\d+", str(path))))
