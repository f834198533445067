"""Reading, finding and changing the workspace's files."""

import contextlib
import os
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

from pydantic import Field

from waggle.agents.failures import Stopped
from waggle.agents.team import Agent
from waggle.agents.toolbox.call import MAX_OUTPUT_CHARS, Call
from waggle.errors import BadInput
from waggle.git import fields, git
from waggle.scan.secrets import MARK
from waggle.wire import clip

MAX_FILE_BYTES = 2 * 2**20
MAX_LINE_CHARS = 2000
MAX_LISTED, MAX_MATCHES = 500, 100

_UNWALKED = {".git", ".venv", "node_modules", "__pycache__"}
_GLOB = "Only files whose path matches, such as *.py or docs/*"


class ReadFile(Call):
    """Read a text file of the workspace, with its lines numbered."""

    path: str
    start_line: int = Field(default=1, ge=1)
    max_lines: int = Field(default=400, ge=1)

    def run(self, agent: Agent) -> str:
        # Redacted whole: a key that spans lines is not recognised by a part of it.
        lines = _lines(agent.redact(_text(agent.team.reach.to_read(self.path))))
        shown: list[str] = []
        room = MAX_OUTPUT_CHARS - 100
        for number, line in islice(enumerate(lines, 1), self.start_line - 1, None):
            numbered = f"{number}\t{clip(line, MAX_LINE_CHARS)}"
            if len(shown) == self.max_lines or (room := room - len(numbered) - 1) < 0:
                shown.append(f"[It has {len(lines)} lines; go on with start_line {number}.]")
                break
            shown.append(numbered)
        return "\n".join(shown) or f"It has {len(lines)} lines."


class ListFiles(Call):
    """List the files in a folder of the workspace and below it, less those that git ignores."""

    path: str = "."
    glob: str = Field(default="*", description=_GLOB)

    def run(self, agent: Agent) -> str:
        return _first(MAX_LISTED, (name for name, _ in _files(agent, self.path, self.glob))) or "No file matches."


class SearchFiles(Call):
    """Find the lines in the workspace's files that contain a text. Letter case is ignored."""

    # Not a regular expression: a bad one can hold the interpreter, and so the sidecar, for ever.
    text: str = Field(min_length=1, description="Literal text, not a pattern")
    path: str = "."
    glob: str = Field(default="*", description=_GLOB)

    def run(self, agent: Agent) -> str:
        return _first(MAX_MATCHES, self._matches(agent)) or "No line matches."

    def _matches(self, agent: Agent) -> Iterator[str]:
        wanted = self.text.casefold()
        for name, path in _files(agent, self.path, self.glob):
            content = ""
            with contextlib.suppress(BadInput, OSError):
                content = _text(path)
            # Matched again after redaction, or a secret could be guessed a character at a time.
            if wanted in content.casefold():
                for number, line in enumerate(_lines(agent.redact(content)), 1):
                    if wanted in line.casefold():
                        yield f"{name}:{number}: {clip(line.strip(), 200)}"


class WriteFile(Call):
    """Create a file in the workspace, or replace all of one."""

    writes = True
    path: str
    content: str = Field(max_length=MAX_FILE_BYTES)

    def run(self, agent: Agent) -> str:
        path = agent.team.reach.to_write(self.path)
        if path.exists() and not path.is_file():
            raise BadInput(f"{self.path} is not a file.")
        if MARK in self.content and path.exists() and MARK not in _text(path):
            raise BadInput(f"That would put {MARK} in the place of a secret; change other lines with edit_file.")
        content = self.content.encode()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return f"Wrote {self.path}."


class EditFile(Call):
    """Replace one passage of a file. It must occur exactly once, so include enough of what surrounds it."""

    writes = True
    path: str
    old_text: str = Field(min_length=1)
    new_text: str = Field(max_length=MAX_FILE_BYTES)

    def run(self, agent: Agent) -> str:
        path = agent.team.reach.to_write(self.path)
        content, old, new = _bytes(path), self.old_text.encode(), self.new_text.encode()
        if content.count(b"\r\n") * 2 > content.count(b"\n"):
            old, new = (text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for text in (old, new))
        if (count := content.count(old)) != 1:
            raise BadInput(f"old_text occurs {count} times in {self.path}, and must occur once.")
        path.write_bytes(content.replace(old, new))
        return f"Edited {self.path}."


def _bytes(path: Path) -> bytes:
    if not path.is_file():
        raise BadInput(f"{path.name} is not a file; list_files shows those that there are.")
    if path.stat().st_size > MAX_FILE_BYTES or b"\0" in (content := path.read_bytes()):
        raise BadInput(f"{path.name} is not a text file of at most 2 MB.")
    return content


def _text(path: Path) -> str:
    return _bytes(path).decode("utf-8-sig", "replace")


def _lines(text: str) -> list[str]:
    """Numbered as git and editors do, which `splitlines` does not."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def _files(agent: Agent, folder: str, glob: str) -> Iterator[tuple[str, Path]]:
    """Each file's name for the agent, and its real path."""
    reach = agent.team.reach
    top = reach.to_read(folder)
    if not top.exists():
        raise BadInput(f"There is no {folder}.")
    for path in _candidates(top):
        if agent.team.control.stop.is_set():
            raise Stopped
        name = os.path.relpath(path, reach.cwd)
        wanted = any(fnmatch(each, glob.replace("**/", "*")) for each in (name, path.name))
        if wanted and reach.admits(target := path.resolve()) and os.path.isfile(target):
            yield name, target


def _candidates(top: Path) -> Iterator[Path]:
    if top.is_file():
        yield top
    elif known := fields(git(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard")):
        yield from (top / name for name in sorted(set(known)))
    else:
        for folder, folders, names in os.walk(top):
            folders[:] = sorted(set(folders) - _UNWALKED)
            yield from (Path(folder, name) for name in sorted(names))


def _first(limit: int, lines: Iterator[str]) -> str:
    shown = list(islice(lines, limit))
    return "\n".join([*shown, "[There are more: narrow the path or the glob.]"] if next(lines, None) else shown)
