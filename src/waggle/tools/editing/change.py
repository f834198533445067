"""A change to one file: how it is shown, and how several are written so that all happen or none does."""

import contextlib
import difflib
import os
import re
import stat
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from waggle.errors import Conflict
from waggle.tools.editing.draft import read

_WORD = re.compile(r"""[^][{}\s"',:=]+""")
_ELISIONS = re.compile(r"""…(?:[][{}\s"',:=]*…)+""")


class Overtaken(Conflict):
    """Someone else wrote a file after it was read."""


@dataclass(frozen=True)
class Change:
    """None stands for no file."""

    path: Path
    before: bytes | None
    after: bytes | None
    mode_from: Path | None = None
    """The file whose permissions it gets, if not its own. A new file is its owner's alone."""

    def diff(self, *, in_brief: bool = False) -> str:
        """A unified diff that shows none of the user's text, since a config file holds keys.

        Leaving context out is not enough: the line above ours gains a comma, and a file can be one long line. So a
        word is shown only if the change alters how often it occurs.
        """
        old, new = ((content or b"").decode("utf-8-sig", "replace") for content in (self.before, self.after))
        names = [os.devnull if content is None else str(self.path) for content in (self.before, self.after)]
        shown = [f"--- {names[0]}", f"+++ {names[1]}"]
        if in_brief:
            return "\n".join([*shown, f"@@ Waggle's own file, {len((new or old).splitlines())} lines @@"])
        old_words, new_words = Counter(_WORD.findall(old)), Counter(_WORD.findall(new))

        def elide(word: re.Match[str]) -> str:
            return "…" if old_words[word[0]] == new_words[word[0]] else word[0]

        for line in list(difflib.unified_diff(_lines(old), _lines(new), n=0, lineterm=""))[2:]:
            shown.append(line if line[0] == "@" else line[0] + _ELISIONS.sub("…", _WORD.sub(elide, line[1:])))
        return "\n".join(shown)


def _lines(text: str) -> list[str]:
    return re.split(r"\r?\n", text.rstrip("\r\n")) if text else []


def missing_folders(path: Path) -> list[Path]:
    """Those that writing `path` would make, the deepest first."""
    return [folder for folder in path.resolve().parents if not folder.exists()]


def remove_if_empty(folders: Sequence[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        with contextlib.suppress(OSError):
            folder.rmdir()


def write_all(changes: Sequence[Change]) -> None:
    for change in changes:
        if read(change.path) != change.before:
            raise Overtaken(f"Nothing was done, because {change.path} has just changed; run the command again.")
    new_folders = [folder for change in changes for folder in missing_folders(change.path)]
    with contextlib.ExitStack() as undo:
        undo.callback(remove_if_empty, new_folders)
        for change in changes:
            try:
                mode = _mode(change.mode_from or change.path)
                _write(change.path, change.after, mode)
            except OSError as error:
                problem = f"{change.path} cannot be written ({error.strerror})"
                raise Conflict(f"Nothing was done, because {problem}; correct that and try again.") from None
            undo.callback(_write, change.path, change.before, mode)
        undo.pop_all()


def _mode(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o600


def _write(path: Path, content: bytes | None, mode: int) -> None:
    """In one step, and through a link rather than over it."""
    target = path.resolve()
    if content is None:
        target.unlink(missing_ok=True)
        return
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(prefix=f".{target.name}.", dir=target.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        os.replace(name, target)
    finally:
        Path(name).unlink(missing_ok=True)
