"""Reads a repository without letting its configuration run anything."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from waggle.errors import Conflict

TIMEOUT_S = 60
WHOLE_TREE_TIMEOUT_S = 900
_INERT = ("-c", "core.fsmonitor=false", "-c", "log.showSignature=false", "--no-pager", "--no-optional-locks")


class GitFailed(Conflict):
    def __init__(self, cause: str, output: bytes = b"") -> None:
        super().__init__(f"Git could not do its part ({cause}); mend that and try again.")
        self.output = output


def git(directory: Path, *args: str, stdin: bytes = b"") -> bytes | None:
    """The output of a git command, or None if it failed or git is not installed."""
    try:
        return _run(directory, args, stdin, {}, TIMEOUT_S)
    except GitFailed:
        return None


def checked_git(directory: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    """For a command that may write, and so would run hooks. It raises `GitFailed`."""
    return _run(directory, ("-c", f"core.hooksPath={os.devnull}", *args), stdin, env or {}, WHOLE_TREE_TIMEOUT_S)


def fields(output: bytes | None) -> list[str]:
    """What a command printed with `-z`."""
    return os.fsdecode(output or b"").split("\0")[:-1]


def _run(directory: Path, args: Sequence[str], stdin: bytes, variables: Mapping[str, str], timeout_s: float) -> bytes:
    # GIT_DIR and its kin would point every call at whichever repository the sidecar was started from.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_NO_LAZY_FETCH": "1", **variables}
    try:
        done = subprocess.run(
            ["git", "-C", directory, *_INERT, *args], input=stdin, env=env, capture_output=True, timeout=timeout_s
        )
    except FileNotFoundError:
        raise GitFailed("it is not installed") from None
    except subprocess.TimeoutExpired:
        raise GitFailed(f"it took more than {timeout_s} seconds") from None
    if done.returncode:
        raise GitFailed(" ".join(done.stderr.decode(errors="replace").split())[:400], done.stdout)
    return done.stdout
