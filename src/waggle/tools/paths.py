"""Paths as the tools' rules and lookups need them."""

import re
from pathlib import Path


def folders_down_to(cwd: Path, top: Path) -> list[Path]:
    """From `top` to `cwd`, both included."""
    return [folder for folder in (*reversed(cwd.parents), cwd) if folder.is_relative_to(top)]


def pattern_for(path: Path) -> str:
    """A glob that matches `path`. Neither tool honours escapes, so a wildcard stands in for each awkward character."""
    return re.sub(r"[][(){}*,!\\ ]", "?", str(path))
