"""Copies ignored paths into a worktree, so that nothing in the copies leads back to the originals."""

import contextlib
import ctypes
import fcntl
import os
import re
import shutil
import sys
from functools import cache
from pathlib import Path

from waggle.executor import Control, Notice
from waggle.runs.worktrees.site import SetupFailed, Site

FICLONE = 0x40049409
MAX_SCRIPT_BYTES = 2**20
# Where installers write the project's absolute path: launchers, and the records of an editable install.
_NAMES_PATHS = re.compile(
    r"/(\.?bin/[^/]+|[^/]+\.(pth|egg-link)|pyvenv\.cfg|direct_url\.json|site-packages/_[^/]+\.py)$"
)
_ABSOLUTE_PATH = re.compile(r"""(?<![\w.-])(?:/[^/\s'":;]+)+""")


class Copier:
    def __init__(self, site: Site, control: Control) -> None:
        self._site = site
        self._control = control
        self._real = cache(Path.resolve)
        self._twins = {site.checkout: site.path}
        """Each original folder, by its real path, with its place in the worktree."""

    def copy_all(self) -> None:
        site = self._site
        self._twins |= {(site.checkout / name).resolve(): site.path / name for name in site.setup.copies}
        for name in site.setup.copies:
            source, target = (site.checkout / name).resolve(), site.path / name
            if not source.exists():
                self._control.emit(Notice(text=f"The set-up copies {name}, which is not in {site.checkout}."))
                continue
            if not target.parent.resolve().is_relative_to(site.path) or site.path.is_relative_to(source):
                raise SetupFailed(f"{name} leads out of the project and cannot be copied; change `waggle setup`.")
            target.parent.mkdir(parents=True, exist_ok=True)
            self._copy(source, target)

    def _copy(self, source: Path, target: Path) -> None:
        if self._control.stop.is_set() or target.is_symlink() or target.is_file():
            return
        if source.is_symlink():
            target.symlink_to(self._link_for(source, target))
        elif source.is_dir():
            target.mkdir(exist_ok=True)
            for entry in source.iterdir():
                self._copy(entry, target / entry.name)
        elif source.is_file() and not self._rewrite(source, target):
            _clone(source, target)

    def _link_for(self, link: Path, target: Path) -> str:
        written = os.readlink(link)
        leads_to = Path(os.path.normpath(link.parent / written))
        for folder in (leads_to, *leads_to.parents):
            if twin := self._twins.get(self._real(folder)):
                return os.path.relpath(twin / leads_to.relative_to(folder), target.parent)
        return str(leads_to)

    def _rewrite(self, source: Path, target: Path) -> bool:
        """Copy a script with the worktree's paths for the originals', if it has any."""
        if not _NAMES_PATHS.search(str(target)) or source.stat().st_size > MAX_SCRIPT_BYTES:
            return False
        if b"\0" in (content := source.read_bytes()):
            return False
        text = os.fsdecode(content)
        # The project may be named by way of a link.
        named = {folder for path in _ABSOLUTE_PATH.findall(text) for folder in (Path(path), *Path(path).parents)}
        twins = {str(path): twin for path in (*named, *self._twins) if (twin := self._twins.get(self._real(path)))}
        spellings = "|".join(map(re.escape, sorted(twins, key=len, reverse=True)))
        text, count = re.subn(rf"(?<![\w.-])({spellings})(?![\w.-])", lambda found: str(twins[found[1]]), text)
        if count:
            target.write_bytes(os.fsencode(text))
            shutil.copymode(source, target)
        return bool(count)


def _clone(source: Path, target: Path) -> None:
    """Share the blocks until one of the two is written, where the file system can."""
    if sys.platform == "darwin":
        if ctypes.CDLL(None).clonefile(os.fsencode(source), os.fsencode(target), 0) == 0:
            return
    else:
        with contextlib.suppress(OSError), source.open("rb") as original, target.open("wb") as copy:
            fcntl.ioctl(copy, FICLONE, original.fileno())
            shutil.copystat(source, target)
            return
    shutil.copy2(source, target)
