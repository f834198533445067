"""Finds a tool's program and puts questions to it, none of which reaches a model."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
import textwrap
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil

from waggle.errors import WaggleError
from waggle.executor import Env, Readiness
from waggle.tools.environment import search_path
from waggle.tools.routes import Address, Payer

DEADLINE_S = 4
_MAX_REPLY_BYTES = 65_536
_MAX_OUTPUT_BYTES = 2**21
_POLL_S = 0.005
_VERSION = re.compile(r"(?<![\d.])(\d{1,9})\.(\d{1,9})\.(\d{1,9})")

Version = tuple[int, ...]


@dataclass(frozen=True)
class Reply:
    exit_code: int | None
    """None if the program had to be ended."""
    stdout: str = ""
    stderr: str = ""

    @property
    def complaint(self) -> str:
        return gist(self.stderr) or f"exit code {self.exit_code}"

    @property
    def version(self) -> str | None:
        """What a successful `--version` printed."""
        found = _VERSION.search(self.stdout) if self.exit_code == 0 else None
        return found[0] if found else None


def gist(text: str) -> str:
    """The most telling line of an error, cut between words so that a secret in it can still be redacted."""
    lines = [line for line in text[-_MAX_REPLY_BYTES:].splitlines() if line.strip()] or [""]
    line = next((line for line in lines if line.startswith(("Error", "error"))), lines[-1])
    return textwrap.shorten(line, 240, placeholder="…").rstrip(".")


def parse_version(text: str) -> Version | None:
    found = _VERSION.search(text)
    return tuple(map(int, found.groups())) if found else None


def _dotted(version: Version) -> str:
    return ".".join(map(str, version))


def hanging(path: Path, waited_s: float, install: str) -> str:
    return f"{path} did not answer within {waited_s:.2g} s; try again, or run `{install}`."


def broken(path: Path, version_reply: Reply, install: str) -> str:
    cause = version_reply.complaint if version_reply.exit_code else "it printed no version"
    return f"{path} is broken ({cause}); reinstall it with `{install}`."


@dataclass(frozen=True)
class Program:
    """A vendor's CLI, and the versions of it that an adapter understands."""

    name: str
    command: str
    install: str
    login: str
    oldest: Version
    newest: Version

    def find(self, env: Env, *also: Path) -> Path | None:
        found = shutil.which(self.command, path=os.pathsep.join([search_path(env), *map(str, also)]))
        return Path(found) if found else None

    def is_newer(self, version: str | None) -> bool:
        return (parse_version(version or "") or ()) > self.newest

    def missing(self) -> Readiness:
        return Readiness(installed=False, remedy=f"{self.name} is not installed; run `{self.install}`.")

    def unexamined(self, path: Path, obstacle: WaggleError | OSError) -> Readiness:
        no_scratch = f"{self.name} could not be examined ({obstacle}); make room in the temporary folder."
        remedy = no_scratch if isinstance(obstacle, OSError) else str(obstacle)
        return Readiness(installed=True, path=str(path), remedy=remedy)

    def examine(self, path: Path, version_reply: Reply, login_reply: Reply) -> Readiness:
        """What the replies say of the program itself. It has no remedy if the login is worth looking at."""
        version = parse_version(version_reply.version or "")
        found = Readiness(installed=True, path=str(path), version=_dotted(version) if version else None)
        if version and version < self.oldest:
            remedy = f"{self.name} {found.version} is older than {_dotted(self.oldest)}; run `{self.install}`."
            return found.model_copy(update={"healthy": True, "supported": False, "remedy": remedy})
        if version_reply.exit_code is None or (version and login_reply.exit_code is None):
            return unusable(found, hanging(path, DEADLINE_S, self.install))
        if version is None:
            return unusable(found, broken(path, version_reply, self.install))
        newer = (
            f"{self.name} {found.version} is newer than {_dotted(self.newest)}, the last that Waggle was tested with."
        )
        return found.model_copy(update={"healthy": True, "notices": (newer,) if version > self.newest else ()})


def unusable(found: Readiness, remedy: str) -> Readiness:
    return found.model_copy(update={"healthy": False, "remedy": remedy})


def described(
    found: Readiness, payer: Payer, to: Address, model: str | None, switched_off: Sequence[str], notices: Sequence[str]
) -> Readiness:
    """`found`, completed with what a run would be like."""
    return found.model_copy(
        update={
            "authenticated": payer.missing is None,
            "auth_class": payer.auth_class,
            "billing_route": payer.billing_route,
            "remedy": payer.missing,
            "destination": to.destination,
            "endpoint": to.endpoint,
            "model": model,
            "switched_off": tuple(switched_off),
            "notices": (*found.notices, *notices),
        }
    )


def ask(path: Path, questions: Sequence[Sequence[str]], env: Env, cwd: Path) -> list[Reply]:
    """Run the program once with each list of arguments, all at the same time."""
    with ThreadPoolExecutor(len(questions)) as pool:
        return list(pool.map(lambda arguments: ask_once([str(path), *arguments], env, cwd, DEADLINE_S), questions))


def ask_once(argv: Sequence[str], env: Env, cwd: Path, timeout_s: float) -> Reply:
    try:
        exit_code, *outputs = capture(argv, env, cwd, timeout_s)
    except (OSError, ValueError) as error:
        return Reply(126, stderr=str(error))
    return Reply(exit_code, *(output[:_MAX_REPLY_BYTES].decode(errors="replace") for output in outputs))


def capture(argv: Sequence[str], env: Env, cwd: Path | None, timeout_s: float) -> tuple[int | None, bytes, bytes]:
    """The exit code, stdout and stderr. A program that hangs or floods has no exit code. Nothing is left running."""
    # Files, because a pipe would keep us waiting on any grandchild that inherited it.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        deadline_s = time.monotonic() + timeout_s
        process = subprocess.Popen(
            argv, stdin=subprocess.DEVNULL, stdout=out, stderr=err, env=env, cwd=cwd, start_new_session=True
        )
        while (exit_code := process.poll()) is None:
            if time.monotonic() > deadline_s or out.tell() + err.tell() > _MAX_OUTPUT_BYTES:
                break
            time.sleep(_POLL_S)
        _end(process)
        stdout, stderr = (os.pread(file.fileno(), _MAX_OUTPUT_BYTES, 0) for file in (out, err))
        return exit_code, stdout, stderr


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:  # Its children may have left the process group.
        for child in psutil.Process(process.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                child.kill()
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
