"""Paths as the tools' rules and lookups need them."""

import os
import re
from pathlib import Path


def real(path: Path) -> Path:
    """Like `Path.resolve`, which before Python 3.13 raises on a loop of links."""
    return Path(os.path.realpath(path))


def folders_down_to(cwd: Path, top: Path) -> list[Path]:
    """From `top` to `cwd`, both included."""
    return [folder for folder in (*reversed(cwd.parents), cwd) if folder.is_relative_to(top)]


def pattern_for(path: Path) -> str:
    """A glob that matches `path`. Neither tool honours escapes, so a wildcard stands in for each awkward character."""
    return re.sub(r"[][(){}*,!\\ ]", "?", str(path))
