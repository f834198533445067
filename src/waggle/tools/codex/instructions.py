"""The project's instruction files, which Codex leaves out once the project is marked as untrusted."""

import os
from pathlib import Path

from waggle.executor import Env
from waggle.tools.codex.config import codex_home
from waggle.tools.config_files import Table
from waggle.tools.instructions import is_shareable
from waggle.tools.paths import folders_down_to

_NAMES = ("AGENTS.override.md", "AGENTS.md")


def project_files(root: Path, cwd: Path, env: Env, config: Table) -> list[Path]:
    """One for each folder from `root` down to `cwd`."""
    match config:
        case {"project_doc_max_bytes": 0}:
            return []
        case {"project_doc_fallback_filenames": list(fallbacks)}:
            names = (*_NAMES, *map(str, fallbacks))
        case _:
            names = _NAMES
    chosen = (_first(folder, names) for folder in folders_down_to(cwd.resolve(), root.resolve()))
    return [path for path in chosen if path and is_shareable(path, env, root)]


def user_file(env: Env) -> Path | None:
    """The one that Codex sends by itself, whatever it is told."""
    return _first(codex_home(env), _NAMES)


def _first(folder: Path, names: tuple[str, ...]) -> Path | None:
    return next(filter(os.path.isfile, (folder / name for name in names)), None)
