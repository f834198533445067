"""Hubs, and people on machines of their own."""

import json
import secrets
import signal
import subprocess

import httpx

from support.postgres import free_port
from support.stand_in import StandIn
from support.user import WAGGLE, User, eventually

REPOSITORY = "git.example.com/acme/api"
REMOTES = ("git@git.example.com:acme/api.git", "https://user:secret@GIT.example.com/Acme/api/", f"ssh://{REPOSITORY}")


class Hub:
    def __init__(self, postgres, folder, *options):
        self.port, self._options = free_port(), options
        self.url, self.log = f"http://127.0.0.1:{self.port}", folder / f"hub-{self.port}.log"
        self._env = {"HOME": str(folder), "WAGGLE_HOME": str(folder / "unused"), "WAGGLE_HUB_DATABASE": postgres.url}
        self.start()

    def start(self):
        with open(self.log, "a") as log:
            command = [WAGGLE, "hub", "--port", str(self.port), *self._options]
            self.process = subprocess.Popen(command, env=self._env, stderr=log, cwd=self.log.parent)

    def ready(self):
        eventually(self._is_healthy)
        return self

    def kill(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        self.process.wait()

    def found(self, admin="ana"):
        """The invitation to a new team."""
        return json.loads(self.command("admin", f"team-{secrets.token_hex(4)}", admin, "--json"))["code"]

    def command(self, *args):
        return subprocess.check_output([WAGGLE, "hub", *args], env=self._env)

    def client(self, code):
        """A machine that speaks to the hub itself, with no sidecar."""
        client = httpx.Client(base_url=f"{self.url}/v1", trust_env=False, timeout=60)
        joined = client.post("/join", json={"code": code, "machine": "script"}).raise_for_status().json()
        client.headers["Authorization"], client.standing = f"Bearer {joined['token']}", joined["standing"]
        return client

    def _is_healthy(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return httpx.get(f"{self.url}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False


class Member(User):
    """With a clone of the team's repository, and Claude Code's stand-in on an API key."""

    def __init__(self, root, remote):
        super().__init__(root)
        self.git("remote", "add", "origin", remote)
        self.commit("Start")
        self.env["ANTHROPIC_API_KEY"] = "dummy"
        self.claude = StandIn(self)

    def join(self, url, code, *options):
        self("team", "join", url, code, "--machine", "laptop", "--yes", *options)
        self.wait_for_hub()

    def wait_for_hub(self, connected=True):
        eventually(lambda: self.api.get("/api/team").json()["connected"] == connected)

    def invite(self, *args):
        return self.json("team", "invite", *args)["code"]

    def share(self, text, *options):
        return self.remember(text, "--share", *options)

    def team_notes(self):
        listed = self.api.get(f"/api/workspaces/{self.workspace_id}/team/notes", params={"limit": 1000}).json()
        return sorted(note["frame"]["content"] for note in listed.get("notes", ()))

    def task(self, task_id):
        return self.api.get(f"/api/team/tasks/{task_id}").json()

    def await_task(self, task_id, status):
        return eventually(lambda: (task := self.task(task_id)).get("status") == status and task)

    def set_policy(self, text):
        (self.root / "policy.toml").write_text(text)
        return self("team", "policy", self.root / "policy.toml")


class Crowd:
    """Makes members, and stops their sidecars in the end."""

    def __init__(self, root):
        self._root, self.members = root, []

    def person(self, name):
        self.members.append(Member(self._root / name, REMOTES[len(self.members) % len(REMOTES)]))
        return self.members[-1]

    def team(self, hubs, *names):
        """The first is the admin. They take the hubs in turn."""
        admin, *others = people = [self.person(name) for name in names]
        starting = [each.start("token") for each in people]
        code = hubs[0].found(names[0])
        for process in starting:
            process.communicate()
        admin.join(hubs[0].url, code)
        admin("team", "add")
        for number, member in enumerate(others, 1):
            member.join(hubs[number % len(hubs)].url, admin.invite(names[number]))
        return people

    def stop(self):
        for member in self.members:
            member.kill_sidecar(signal.SIGTERM)
