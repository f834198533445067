"""The instruction files that a bare Claude Code loads when it starts."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from waggle.executor import Env
from waggle.tools.claude_code.settings import config_dir
from waggle.tools.environment import home
from waggle.tools.instructions import is_shareable
from waggle.tools.paths import folders_down_to

_MAX_IMPORT_DEPTH = 5
_MAX_SCANNED_CHARS = 200_000
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s#\0])+)")
_SCOPED = re.compile(r"---\n(?:(?!---).*\n)*?paths:")


def instruction_files(root: Path, cwd: Path, env: Env) -> list[Path]:
    """The user's first, then those of each folder down to `cwd`; each file is followed by those it imports."""
    root, cwd, user_dir = root.resolve(), cwd.resolve(), config_dir(env)
    found: dict[Path, Path] = {}

    def add(path: Path, within: Path | None, imports_within: Path, depth: int = 0) -> None:
        if depth > _MAX_IMPORT_DEPTH or not is_shareable(path, env, within) or path.resolve() in found:
            return
        text = _head(path)
        if depth == 0 and _SCOPED.match(text):
            return
        found[path.resolve()] = path
        for name in _IMPORT.findall(_CODE.sub("", text)):
            base = home(env) if name.startswith("~/") else path.parent
            target = Path(os.path.normpath(base / name.removeprefix("~/").replace("\\ ", " ")))
            add(target, imports_within, imports_within, depth + 1)

    for path in (user_dir / "CLAUDE.md", *_rules(user_dir)):
        add(path, None, user_dir)
    for folder, path in _project_files(cwd, user_dir):
        add(path, root if folder.is_relative_to(root) else folder, root)
    return list(found.values())


def _project_files(cwd: Path, user_dir: Path) -> Iterator[tuple[Path, Path]]:
    folders = folders_down_to(cwd, Path(cwd.anchor))
    own = (folder / name for folder in folders for name in ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"))
    # AGENTS.md counts only in a project that has none of Claude's own files.
    has_own = any(os.path.isfile(path) and path.parent != user_dir.resolve() for path in own)
    name = "CLAUDE.md" if has_own else "AGENTS.md"
    for folder in folders:
        for path in (folder / name, folder / ".claude" / name, *_rules(folder / ".claude"), folder / "CLAUDE.local.md"):
            yield folder, path


def _rules(claude_dir: Path) -> list[Path]:
    walk = os.walk(claude_dir / "rules")
    return sorted(Path(folder, name) for folder, _, names in walk for name in names if name.endswith(".md"))


def _head(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MAX_SCANNED_CHARS)
    except OSError:
        return ""
