"""Codex's configuration as a run will see it: the system's, the user's and the administrator's, but no project's."""

from functools import reduce
from pathlib import Path

from waggle.config import parse_toml
from waggle.executor import Env
from waggle.tools.config_files import BadConfig, Table, read_table, subtable
from waggle.tools.environment import home

SYSTEM_DIR = Path("/etc/codex")


def codex_home(env: Env) -> Path:
    return Path(env.get("CODEX_HOME") or home(env) / ".codex")


def files(env: Env, system_dir: Path) -> list[Path]:
    """Each outranks the one before. The last outranks the command line too."""
    return [system_dir / "config.toml", codex_home(env) / "config.toml", system_dir / "managed_config.toml"]


def load(env: Env, system_dir: Path) -> Table:
    paths = files(env, system_dir)
    layers = _layers(paths)
    for key in ("sandbox_mode", "default_permissions"):
        if key in layers[-1]:
            raise BadConfig(paths[-1], f"its `{key}` would replace Waggle's sandbox")
    return reduce(_merged, layers)


def variants(env: Env, system_dir: Path) -> list[Table]:
    """What an ordinary session may have been started with: no profile, and then each that `--profile` could name."""
    *below, managed = files(env, system_dir)
    profiles = [[path] for path in codex_home(env).glob("*.config.toml")]
    return [reduce(_merged, _layers([*below, *profile, managed])) for profile in [[], *profiles]]


def _layers(paths: list[Path]) -> list[Table]:
    return [read_table(path, parse_toml) for path in paths]


def _merged(below: Table, above: Table) -> Table:
    return below | {
        key: _merged(subtable(below, key), value) if isinstance(value, dict) else value for key, value in above.items()
    }
