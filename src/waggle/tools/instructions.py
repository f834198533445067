"""Decides which files may be passed on as instructions. A repository chooses their names, and is not trusted."""

import os
from pathlib import Path

from waggle.executor import Env
from waggle.tools.environment import home

_AGENT_FOLDERS = {".agents", ".claude", ".codex", ".cursor", ".github"}


def is_shareable(path: Path, env: Env, within: Path | None) -> bool:
    """Whether `path` leads to a file in `within`, and not to `.env`, into `.git` or into Waggle's home.

    With no `within`, the user chose the path, and it may lead anywhere else.
    """
    if not os.path.isfile(path):
        return False
    target = path.resolve()
    waggle_home = env.get("WAGGLE_HOME") or "~/.waggle"
    if target.is_relative_to((home(env) / waggle_home.removeprefix("~/")).resolve()):
        return False
    if within is None:
        return True
    within = within.resolve()
    return target.is_relative_to(within) and all(
        part in _AGENT_FOLDERS for part in target.relative_to(within).parts if part.startswith(".")
    )
