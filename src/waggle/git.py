"""Reads a repository without letting its configuration run anything."""

import os
import subprocess
from pathlib import Path

TIMEOUT_S = 60
_INERT = ("-c", "core.fsmonitor=false", "-c", "log.showSignature=false", "--no-pager", "--no-optional-locks")


def git(directory: Path, *args: str, stdin: bytes = b"") -> bytes | None:
    """The output of a git command, or None if it failed or git is not installed."""
    # GIT_DIR and its kin would point every call at whichever repository the sidecar was started from.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env["GIT_NO_LAZY_FETCH"] = "1"
    try:
        done = subprocess.run(
            ["git", "-C", directory, *_INERT, *args], input=stdin, env=env, capture_output=True, timeout=TIMEOUT_S
        )
    except (FileNotFoundError, subprocess.TimeoutExpired):
        return None
    return done.stdout if done.returncode == 0 else None
