"""A scratch user with a repository, and the least supervisor that can drive an adapter."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.model_server import ModelServer
from support.vendors import INSTALLERS
from waggle.executor import Failure, Job, Outcome, Readiness
from waggle.tools.claude_code.adapter import ClaudeCode
from waggle.tools.codex.adapter import Codex

BARE = {
    "claude-code": ["claude", "-p"],
    "codex": ["codex", "exec", "--skip-git-repo-check", "-c", "approval_policy=never", "-s", "read-only", "-"],
}


@dataclass
class Run:
    outcome: Outcome
    events: list


def follow(reader, lines, exit_code=0, stderr=""):
    events = [item for line in lines for item in reader.feed(line)]
    return Run(reader.finish(exit_code, stderr), events)


class User:
    def __init__(self, folder, tool_id):
        self.folder, self.home, self.bin = folder, folder / "home", folder / "bin"
        self.tool_id = tool_id
        self.tool = {"claude-code": ClaudeCode, "codex": Codex}[tool_id](folder / "etc")
        self.program = self.bin / BARE[tool_id][0]
        self.repo = self.home / "project"
        self.hidden = self.home / ".waggle"
        self.env = {"HOME": str(self.home), "PATH": str(self.bin)}
        for made in (self.repo, self.hidden, self.bin):
            made.mkdir(parents=True)
        for name in ("sh", "bash", "env", "git", "cat", "echo", "touch", "sleep"):
            (self.bin / name).symlink_to(shutil.which(name))

    def write(self, path, content):
        """`path` starts at the repository. Anything but text is written as JSON."""
        path = Path(os.path.normpath(self.repo / path))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return path

    def configure_claude(self, **settings):
        return self.write(self.home / ".claude/settings.json", settings)

    def configure_codex(self, toml):
        path = self.home / ".codex/config.toml"
        return self.write(path, (path.read_text() if path.exists() else "") + toml + "\n")

    def script(self, path, body):
        path = self.write(path, f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def git(self, *arguments):
        argv = ["git", "-c", "user.name=Ada", "-c", "user.email=ada@example.com", *map(str, arguments)]
        return subprocess.run(argv, cwd=self.repo, env=self.env, check=True, capture_output=True, text=True).stdout

    def commit(self, message, files):
        for path, content in files.items():
            self.write(path, content)
        self.git("init")
        self.git("add", "--all")
        self.git("commit", "-m", message)

    def readiness(self):
        return self.tool.readiness(self.env)

    def job(self, message="Look around.", *, readiness=None, cwd=None, model=None):
        readiness = readiness or Readiness(installed=True)
        cwd = cwd or self.repo
        return Job("run-1", "ws", message, message, cwd, self.env, "read-only", model, readiness, (self.hidden,))

    def command(self, job, foreign=()):
        return self.tool.command(job, Path(tempfile.mkdtemp(dir=self.folder)), frozenset(foreign))

    def replay(self, lines, exit_code=0, stderr="", **readiness):
        reader = self.tool.reader(self.job(readiness=Readiness(installed=True, **readiness)), self.scratch)
        return follow(reader, lines, exit_code, stderr)

    def run(self, message="Look around.", *, readiness=None, foreign=(), **options):
        job = self.job(message, readiness=readiness or self.readiness(), **options)
        command, reader, events = self.command(job, foreign), self.tool.reader(job, self.scratch), []
        with tempfile.TemporaryFile("w+") as stderr:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr}
            with subprocess.Popen(command.argv, cwd=job.cwd, env=command.env, process_group=0, **pipes) as process:
                process.stdin.write(command.stdin)
                process.stdin.close()
                for line in process.stdout:
                    events += reader.feed(line)
                    if any(isinstance(event, Failure) for event in events):
                        with contextlib.suppress(ProcessLookupError):
                            os.killpg(process.pid, signal.SIGKILL)
            stderr.seek(0)
            return Run(reader.finish(process.returncode, stderr.read()), events)

    def run_bare(self, message="Look around.", cwd=None):
        """The control: the tool as a script would call it."""
        options = {"cwd": cwd or self.repo, "env": self.env, "capture_output": True, "text": True}
        subprocess.run(BARE[self.tool_id], input=message, check=True, **options)


@pytest.fixture(params=list(BARE))
def tool_id(request):
    """A test of one tool parametrizes this name itself."""
    return request.param


@pytest.fixture
def user(tmp_path, tool_id):
    """Has no tool installed."""
    return User(tmp_path, tool_id)


@pytest.fixture
def model(user):
    """Installs the real CLI for `user`, and is the server that it talks to."""
    with ModelServer() as server:
        user.env |= INSTALLERS[user.tool_id](user.home, user.bin, server)
        user.commit("Start a to-do list", {"README.md": "A to-do list.\n"})
        yield server
