"""A scratch user with a repository, who drives an adapter with no sidecar."""

import json
import os
import shutil
import subprocess
import tempfile
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.model_server import ModelServer
from support.shell_programs import add_shell_programs
from support.vendors import INSTALLERS
from waggle.executor import Job, Outcome, Readiness
from waggle.runs.tool_executor import ToolExecutor
from waggle.tools.claude_code.adapter import ClaudeCode
from waggle.tools.codex.adapter import Codex

BARE = {
    "claude-code": ["claude", "-p"],
    "codex": ["codex", "exec", "--skip-git-repo-check", "-c", "approval_policy=never", "-s", "read-only", "-"],
}


@dataclass
class Run:
    """It is also the `Control` of the job, and gives every question the same answer."""

    outcome: Outcome | None = None
    events: list = field(default_factory=list)
    allows: bool = False
    questions: list = field(default_factory=list)
    pulses: int = 0
    stop: threading.Event = field(default_factory=threading.Event)

    def emit(self, event):
        self.events.append(event)

    def pulse(self):
        self.pulses += 1

    def ask(self, question, answered):
        self.questions.append(question)
        answered(self.allows)

    def withdraw(self, question_id):
        """Each has its answer already."""

    @property
    def session_id(self):
        return self.events[0].session_id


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

    def worktree(self, name="worktree"):
        self.git("worktree", "add", "--detach", self.home / name)
        return self.home / name

    def job(self, message="Look around.", *, readiness=None, cwd=None, model=None, writable=None, session_id=None):
        readiness = readiness or Readiness(installed=True)
        access, cwd = "workspace-write" if writable else "read-only", cwd or writable or self.repo
        job = Job("run-1", "ws", message, message, cwd, self.env, access, model, readiness, (self.hidden,))
        return replace(job, writable=writable, session_id=session_id)

    def command(self, job, foreign=()):
        return self.tool.command(job, Path(tempfile.mkdtemp(dir=self.folder)), frozenset(foreign))

    def replay(self, lines, exit_code=0, stderr="", version=None, **options):
        job = self.job(readiness=Readiness(installed=True, version=version), **options)
        return follow(self.tool.reader(job, self.folder), lines, exit_code, stderr)

    def run(self, message="Look around.", *, readiness=None, foreign=(), stop=None, allow=False, **options):
        job = self.job(message, readiness=readiness or self.readiness(), **options)
        run = Run(allows=allow, stop=stop or threading.Event())
        other_tool = SimpleNamespace(credential_variables=frozenset(foreign))
        run.outcome = ToolExecutor(self.tool, [other_tool]).execute(job, run)
        return run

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


@pytest.fixture
def worktree(user, model):
    """Where a writing run of the real CLI works."""
    add_shell_programs(user.bin)
    return user.worktree()
