"""How the package itself was installed, and so which command adds to it or removes it."""

import shlex
import sys
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

from waggle.settings import own_python

NAME = "waggle-agents"
_PREFIX = Path(sys.prefix)


def command_to_add(extra: str) -> str:
    """It names the extra's own packages: Waggle's name would be looked up in an index that it did not come from."""
    requirements = (line.partition(";") for line in distribution(NAME).requires or ())
    wanted = [
        name.strip() for name, _, marker in requirements if marker.replace('"', "'").strip() == f"extra == '{extra}'"
    ]
    return shlex.join(["pipx", "inject", NAME, *wanted] if _is_pipx() else [*_pip("install"), *wanted])


def command_to_remove() -> str:
    if _is_pipx():
        return f"pipx uninstall {NAME}"
    if (_PREFIX / "uv-receipt.toml").exists():
        return f"uv tool uninstall {NAME}"
    return shlex.join(["rm", "-r", str(_PREFIX)] if is_made_by_start() else [*_pip("uninstall"), NAME])


def is_made_by_start() -> bool:
    """Whether this is the venv of `scripts/start`, which holds nothing else."""
    return any(_PREFIX.glob("requirements*.lock.stamp"))


def _is_pipx() -> bool:
    return (_PREFIX / "pipx_metadata.json").exists()


def _pip(verb: str) -> list[str]:
    """A venv that uv made has no pip."""
    return [own_python(), "-m", "pip", verb] if find_spec("pip") else ["uv", "pip", verb, "--python", own_python()]
