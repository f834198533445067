"""The environment that a tool is started with."""

import os
from collections.abc import Iterable
from pathlib import Path

from waggle.errors import Conflict
from waggle.executor import Env, Job
from waggle.git import git
from waggle.tools import load_tools
from waggle.wire import sha256

# What an agent sets for its children. A tool that inherits these takes itself for a part of that session.
_PARENT_SESSION = (
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXECPATH",
    "CLAUDE_CODE_MESSAGING_",
    "CLAUDE_CODE_PERSONS_",
    "CLAUDE_CODE_SESSION_",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_STARTER_",
    "CLAUDE_EFFORT",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PID",
    "CLAUDE_PROJECT_DIR",
    "CODEX_CI",
    "CODEX_EXEC_SERVER_",
    "CODEX_INTERNAL_",
    "CODEX_MANAGED_",
    "CODEX_PERMISSION_PROFILE",
    "CODEX_SANDBOX",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
    "CODEX_TOOL_CALL_ID",
    "CODEX_VERSION",
)
# Git sets these for its hooks, and they would point the agent at another repository.
_PARENT_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_WITHHELD = (*_PARENT_SESSION, *_PARENT_REPOSITORY, "WAGGLE_TOKEN")


def home(env: Env) -> Path:
    return Path(env.get("HOME") or Path.home())


def search_path(env: Env) -> str:
    """PATH without its relative entries, through which a repository could supply `node` or the tool itself."""
    return os.pathsep.join(filter(os.path.isabs, env.get("PATH", os.defpath).split(os.pathsep))) or os.defpath


def standalone(env: Env) -> dict[str, str]:
    """`env` as it would be had no agent and no git hook been the caller."""
    markers = {name for tool in load_tools().values() for name in tool.session_variables}
    kept = {name: value for name, value in env.items() if name not in markers and not name.startswith(_WITHHELD)}
    return kept | {"PATH": search_path(env)}


def for_run(job: Job, env: Env, without: frozenset[str], own_files: Iterable[Path] = ()) -> dict[str, str]:
    """`own_files` are where the tool keeps its configuration."""
    kept = {name: value for name, value in env.items() if name not in without}
    if job.writable:
        writable = job.writable.resolve()
        _check_bounds(writable, job.cwd, [*job.hidden, *own_files])
        # The tool starts `git` and its sandbox unconfined, so the agent must not be able to supply them.
        folders = search_path(env).split(os.pathsep)
        safe = [folder for folder in folders if not Path(folder).resolve().is_relative_to(writable)]
        kept["PATH"] = os.pathsep.join(safe) or os.defpath
    return kept | _inert_git(job.cwd, kept) | {"PWD": str(job.cwd), "WAGGLE_RUN_ID": job.run_id}


def _check_bounds(writable: Path, cwd: Path, protected: list[Path]) -> None:
    # A tool can write where it is started, and an earlier run could have put a link in the place of that folder.
    if not cwd.resolve().is_relative_to(writable):
        raise Conflict(f"{cwd} now leads out of the run's folder; remove that link, or start a new run.")
    # Sandboxes protect by name, so a command could free one of these by renaming a folder above it.
    for path in protected:
        if any(form.is_relative_to(writable) for form in (path, path.resolve())):
            raise Conflict(f"A run cannot write in {writable}, which holds {path}; start it from a project's folder.")


def temporary_folder(scratch: Path) -> Path:
    """For the agent's commands. The rest of `scratch` holds the run's settings, which they must not change."""
    folder = scratch / "tmp"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def _inert_git(cwd: Path, env: Env) -> dict[str, str]:
    """The tools call `git status` outside any sandbox, and it would run programs named in the repository's config."""
    filters = git(cwd, "config", "-z", "--name-only", "--get-regexp", r"^filter\..*\.(clean|process|required)$") or b""
    overrides = {"core.fsmonitor": "", "core.hooksPath": os.devnull, "log.showSignature": "false"}
    overrides |= dict.fromkeys(os.fsdecode(filters).split("\0")[:-1], "")
    first = int(count) if (count := env.get("GIT_CONFIG_COUNT", "")).isdecimal() else 0
    variables = {"GIT_CONFIG_COUNT": str(first + len(overrides)), "GIT_NO_LAZY_FETCH": "1"}
    for index, (key, value) in enumerate(overrides.items(), start=first):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return variables


def digest(env: Env, *prefixes: str) -> str:
    """Changes with any variable that starts with one of `prefixes`, holds no key, and is the same after a restart."""
    names = ("HOME", "PATH", *prefixes)
    return sha256(
        ascii(sorted(item for item in env.items() if item[0].startswith(names) and not item[0].startswith(_WITHHELD)))
    )
