"""Runs the user's check on a run's work. It runs the agent's code, so it is confined and gets no keys."""

import os
import re
import stat
import tempfile
from pathlib import Path
from threading import Event as Flag

from waggle.errors import Conflict
from waggle.executor import Env, Job
from waggle.runs.lifecycle import Evidence
from waggle.runs.shell import run_shell, shell, tail
from waggle.runs.worktrees.site import moved_into, origin_of
from waggle.scan.secrets import Redactor
from waggle.tools import sandbox
from waggle.tools.credentials import credential_paths, keyless
from waggle.tools.environment import home, search_path

TMP = Path("/tmp")
# What is installed in the user's cache, and could not be fetched again without a network.
_INSTALLED_IN_CACHE = ("node", "ms-playwright", "puppeteer", "Cypress", "pypoetry", "huggingface", "deno")


def verify(command: str, job: Job, redactor: Redactor, stop: Flag) -> Evidence:
    if obstacle := sandbox.obstacle(job.env):
        raise Conflict(f"The verifier could not be started. {obstacle}")
    if not job.cwd.is_dir():
        return Evidence(command=command, passed=False, exit_code=None, output=f"The folder {job.cwd} is gone.")
    checkout = origin_of(job.writable) if job.writable else None
    with tempfile.TemporaryDirectory(prefix="waggle-", ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        env = _environment(job, checkout, redactor)
        confinement = sandbox.Confinement(
            writable=[scratch, *([job.writable] if job.writable else [])],
            read_only=[
                *([job.writable / ".git"] if job.writable else []),
                *_needed_from_tmp(command, f"{job.cwd}/", f"{checkout}/", *(f"{value}/" for value in env.values())),
            ],
            hidden=[*job.hidden, *credential_paths(job.env)],
            emptied=[TMP],
            replaced=_twins(checkout, job.writable) if checkout and job.writable else {},
        )
        argv = sandbox.confine(shell(command), confinement, job.cwd, job.env)
        ending = run_shell(argv, Path("/"), env | _private_folders(scratch, job.env), stop)
    if ending.obstacle is not None:
        raise Conflict(f"The verifier's sandbox did not start ({ending.obstacle}); `waggle runs resume` tries again.")
    output = tail(redactor.redact(ending.output))
    return Evidence(command=command, passed=ending.exit_code == 0, exit_code=ending.exit_code, output=output)


def _environment(job: Job, checkout: Path | None, redactor: Redactor) -> dict[str, str]:
    env = {name: value for name, value in keyless(job.env).items() if redactor.redact(value) == value}
    # By their real paths, as some version managers link to them from a folder that is hidden.
    env["PATH"] = os.pathsep.join(map(os.path.realpath, search_path(job.env).split(os.pathsep)))
    if checkout and job.writable:
        env = moved_into(job.writable, checkout, env)
    # Test runners do not wait for input under CI, and Python's byte code would end up in the diff.
    return env | {"HOME": str(home(job.env)), "PWD": str(job.cwd), "CI": "true", "PYTHONDONTWRITEBYTECODE": "1"}


def _private_folders(scratch: Path, env: Env) -> dict[str, str]:
    folders = {"TMPDIR": scratch / "tmp", "XDG_CACHE_HOME": scratch / "cache", "npm_config_cache": scratch / "npm"}
    for folder in folders.values():
        folder.mkdir()
    cache = Path(env.get("XDG_CACHE_HOME") or home(env) / ".cache")
    for name in _INSTALLED_IN_CACHE:
        if (cache / name).exists():
            (folders["XDG_CACHE_HOME"] / name).symlink_to(cache / name)
    return {name: str(folder) for name, folder in folders.items()}


def _needed_from_tmp(*texts: str) -> list[Path]:
    """The verifier's /tmp is its own, but the project or a tool may lie in a folder of the real one."""
    return [TMP / name for text in texts for name in re.findall(r"(?<![\w/.])/tmp/([^/:]+)/", text)]


def _twins(checkout: Path, worktree: Path) -> dict[Path, Path]:
    """An environment that was not copied still imports from the checkout, where it must find the agent's code."""

    def kind(path: Path) -> int:
        return stat.S_IFMT(path.lstat().st_mode) if os.path.lexists(path) else 0

    pairs = {checkout / twin.name: twin for twin in worktree.iterdir() if twin.name != ".git"}
    return {
        original: twin
        for original, twin in pairs.items()
        if kind(original) == kind(twin) in (stat.S_IFDIR, stat.S_IFREG) and original not in worktree.parents
    }
