"""A person with a scratch home, who uses Waggle through its command and its HTTP API."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from functools import cached_property
from pathlib import Path

import httpx
import pexpect
import psutil

from support.components import MODEL_CACHE, ROOT, require
from waggle.scan.secrets import Redactor

WAGGLE = Path(sys.executable).with_name("waggle")
PROGRAMS = ("git", "sh", "bash", "env", "cat", "ls", "sleep", "bwrap")


def eventually(check, timeout_s=60):
    """Wait for something that must happen. The time-out is only there to end a broken test."""
    deadline_s = time.monotonic() + timeout_s
    while not (value := check()):
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.05)
    return value


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class User:
    def __init__(self, root):
        self.root = root
        self.home = root / "home"
        self.waggle_home = self.home / ".waggle"
        self.bin = root / "bin"
        self.waggle_home.mkdir(parents=True)
        self.bin.mkdir()
        for name in PROGRAMS:
            if program := shutil.which(name):
                (self.bin / name).symlink_to(program)
        self.env = {
            "HOME": str(self.home),
            "PATH": str(self.bin),
            "LANG": "C.UTF-8",
            "WAGGLE_HOME": str(self.waggle_home),
            "WAGGLE_PORT": "0",
            "HF_HUB_CACHE": str(MODEL_CACHE),
            "HF_HUB_OFFLINE": "1",
        }
        self._model = 'search.model = ""\n'
        self.configure()
        # Compiling the secret rules takes seconds, so every home starts with a copy of them.
        if not any((ROOT / "rules").glob("*")):
            Redactor(ROOT / "rules").warm()
        shutil.copytree(ROOT / "rules", self.waggle_home / "cache")
        self.project = self.repository("project")

    def configure(self, text=""):
        (self.waggle_home / "config.toml").write_text(self._model + text)

    def use_embedding_model(self):
        require(any(MODEL_CACHE.glob("**/*.onnx")), "the embedding model is not downloaded: run scripts/test")
        self._model = ""
        self.configure()

    def repository(self, name):
        folder = self.root / name
        folder.mkdir(parents=True)
        self.git("init", "-q", "-b", "main", cwd=folder)
        return folder

    def git(self, *args, cwd=None):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = ["git", *identity, *map(str, args)]
        return subprocess.check_output(command, cwd=cwd or self.project, env=self.env, text=True).strip()

    def commit(self, message, files=None, cwd=None):
        for name, text in (files or {}).items():
            path = (cwd or self.project) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        self.git("add", "-A", cwd=cwd)
        self.git("commit", "-q", "--allow-empty", "-m", message, cwd=cwd)
        return self.git("rev-parse", "HEAD", cwd=cwd)

    def start(self, *args, cwd=None, env=None, stdin=subprocess.DEVNULL):
        """Start a command with no terminal."""
        return subprocess.Popen(
            [WAGGLE, *map(str, args)],
            cwd=cwd or self.project,
            env=self.env | (env or {}),
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def __call__(self, *args, stdin=None, expect=0, **options):
        with self.start(*args, stdin=subprocess.DEVNULL if stdin is None else subprocess.PIPE, **options) as process:
            out, err = process.communicate(stdin)
        assert process.returncode == expect, f"exit {process.returncode}\n{out}\n{err}"
        assert "Traceback" not in err, err
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)

    def refusal(self, *args, **options):
        """The sentence with which a command fails."""
        return self(*args, expect=1, **options).stderr.strip().splitlines()[-1]

    def terminal(self, *args, program=WAGGLE):
        arguments = list(map(str, args))
        return pexpect.spawn(
            str(program), arguments, cwd=self.project, env=self.env, encoding="utf-8", timeout=90, dimensions=(50, 200)
        )

    def remember(self, text, *options, **more):
        return self.json("remember", text, *options, **more)["id"]

    def recall(self, query, **options):
        return [frame["content"] for frame in self.json("recall", query, **options)["results"]]

    def wait_until_indexed(self):
        eventually(lambda: self.api.get("/api/status").json()["indexing"]["pending"] == 0, timeout_s=900)

    @cached_property
    def api(self):
        token = self("token").stdout.strip()
        headers = {"Authorization": f"Bearer {token}"}
        return httpx.Client(
            base_url=self.json("status")["url"], headers=headers, timeout=90, trust_env=False, verify=False
        )

    def open_workspace(self, folder):
        return self.api.post("/api/workspaces", json={"path": str(folder)}).json()["id"]

    @cached_property
    def workspace_id(self):
        return self.open_workspace(self.project)

    def post(self, path, expect=200, **body):
        response = self.api.post(path, json=body)
        assert response.status_code == expect, response.text
        return response.json()

    def propose(self, prompt, **fields):
        return self.post("/api/route-proposals", workspaceId=self.workspace_id, prompt=prompt, **fields)

    def confirm(self, proposal, expect=202, **choice):
        return self.post(f"/api/route-proposals/{proposal['routeDecisionId']}/confirm", expect, **choice)

    def wait_for(self, run):
        self.api.get(f"/api/runs/{run['id']}/events")
        return self.api.get(f"/api/runs/{run['id']}").json()["run"]

    def feed(self, kind=None):
        """Oldest first."""
        entries = self.api.get("/api/waggle/signals", params={"limit": 200}).json()["signals"]
        return [entry for entry in reversed(entries) if kind in (None, entry["type"])]

    def found(self, query, **having):
        """The frames that a search finds and that have these values."""
        frames = self.post("/api/memory/search", workspaceId=self.workspace_id, query=query, limit=100)["results"]
        return [frame for frame in frames if having.items() <= frame.items()]

    def stored_bytes(self):
        files = [path for path in self.waggle_home.rglob("*") if path.is_file() and "cache" not in path.parts]
        return b"".join(path.read_bytes() for path in files)

    def kill_sidecar(self, how=signal.SIGKILL):
        if api := self.__dict__.pop("api", None):
            api.close()
        address = self.waggle_home / "sidecar.json"
        if address.exists() and is_alive(pid := json.loads(address.read_text())["pid"]):
            os.kill(pid, how)
            eventually(lambda: not is_alive(pid))
        address.unlink(missing_ok=True)
