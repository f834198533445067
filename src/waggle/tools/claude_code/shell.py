"""The sandbox in which a writing run's commands are confined."""

import contextlib
import os
import re
import shlex
import shutil
import stat
import sys
from collections.abc import Iterable
from pathlib import Path

from waggle.executor import Env, Job
from waggle.tools import sandbox as system
from waggle.tools.agent_shell import cache_variables, others_keys, working_folders
from waggle.tools.claude_code.program import PROGRAM
from waggle.tools.claude_code.settings import Settings, config_dir, state_path
from waggle.tools.config_files import Table
from waggle.tools.credentials import keyless
from waggle.tools.environment import home, search_path
from waggle.tools.probing import parse_version

# The oldest on which the sandbox was seen to hold. 2.1.248 runs commands unconfined if it dislikes one setting.
_OLDEST = (2, 1, 358)
# The sandbox puts its own in the place of the last two.
_ALSO_KEPT = re.compile(r"HOME|PWD|TERM|WAGGLE_RUN_ID|GIT_CONFIG_COUNT|(CLAUDE_CODE_)?TMPDIR|\w+_(PROXY|proxy)")
_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)


def obstacle(settings: Settings, version: str | None) -> str | None:
    """Why Claude Code cannot confine a command here, as a sentence with the remedy."""
    if (parse_version(version or "") or ()) < _OLDEST:
        return f"The sandbox of {version} cannot be relied on; run `{PROGRAM.install}`."
    if settings.loosened_by:
        return f"{settings.loosened_by} loosens its sandbox; ask your administrator."
    if not has_helpers(settings.env):
        return "Its sandbox needs bubblewrap and socat; install both."
    return system.obstacle(settings.env)


def has_helpers(env: Env) -> bool:
    return sys.platform != "linux" or all(shutil.which(name, path=search_path(env)) for name in ("bwrap", "socat"))


def sandbox(job: Job, settings: Settings, shared_git: Path | None, temporary: Path, settings_file: Path) -> Table:
    """The `sandbox` setting. Commands can write in the tool's working folders and in `temporary`."""
    config, state = config_dir(job.env), state_path(job.env)
    own_keys = [config / name for name in (".credentials.json", "settings.json", "backups")]
    own_keys += [state, state.with_name(f"{state.name}.backup")]
    hidden = _entries([*job.hidden, *own_keys, *others_keys(job, config, temporary)])
    # The tool would open each of these to commands.
    opened = filter(None, [shared_git, config, home(job.env) / ".npm/_logs", Path("/tmp/claude")])
    kept = keyless(settings.effective_env) | cache_variables(temporary)
    withheld = [name for name in settings.effective_env if name not in kept and not _ALSO_KEPT.fullmatch(name)]
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "autoAllowBashIfSandboxed": True,
        "filesystem": {
            "allowWrite": [str(temporary)],
            "denyRead": [*hidden, str(settings_file)],
            "denyWrite": _entries([*opened, *map(_reserve_git, working_folders(job))]),
        },
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in filter(_VARIABLE.fullmatch, withheld)]},
    }


def preamble(env: Env, scratch: Path) -> Path:
    """Writes the script that runs before each command. It restores the part of PATH that the tool itself must lack."""
    path = scratch / "claude-env.sh"
    path.write_bytes(os.fsencode(f"export PATH={shlex.quote(env['PATH'])}\n"))
    return path


def _reserve_git(folder: Path) -> Path:
    """Keeps commands from planting a repository whose config the tool's own git would obey. Git skips an empty one."""
    with contextlib.suppress(OSError):
        (folder / ".git").mkdir()
    return folder / ".git"


def _entries(paths: Iterable[Path]) -> list[str]:
    return sorted({str(path.resolve()) for path in paths if os.path.exists(path)})


def placeholders(job: Job) -> set[Path]:
    """What holds protected names: a `.git` with no data, and empty read-only files that a killed tool leaves."""
    folders = working_folders(job)
    candidates = [path for folder in folders for pattern in (".*", ".claude/*") for path in folder.glob(pattern)]
    return {path for path in candidates if path.resolve() == path and _is_placeholder(path)}


def remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def _is_placeholder(path: Path) -> bool:
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            return path.name == ".git" and not any(each.is_file() and each.stat().st_size for each in path.rglob("*"))
    except OSError:
        return False
    return (status.st_mode, status.st_size) == (stat.S_IFREG | 0o444, 0)
