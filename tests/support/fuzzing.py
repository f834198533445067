"""schemathesis against a scratch sidecar and its hub: `python -m support.fuzzing FOLDER [OPTION...]`, from `tests`.

The routes write files and end processes, so all of it runs under bubblewrap, where only FOLDER can be written and no
other process or network exists. The options are those of `schemathesis run`.
"""

import itertools
import os
import random
import secrets
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

from support.components import ROOT
from support.hooked import HookedSession
from support.postgres import Postgres, programs
from support.teams import REPOSITORY, Crowd, Hub

TESTS = Path(__file__).parents[1]
ENDLESS = ("/api/waggle/stream", "/api/notifications/stream", "/v1/stream")
OPEN_TO_AGENTS = "^POST /api/(workspaces|memory/(frames|search)|route-proposals|waggle.*/signals?)$"
HALF = "~half~"
"""Stands for half a surrogate pair, which schemathesis cannot hold, until the request is on its way."""
AWKWARD = [" ", "a\nb", "%_*\"'(", *(top + name for top in ("", "/tmp/") for name in ("a\0b", HALF, "x" * 5000))]
WORKFLOW = "name: ask\nsteps: [{name: one, task: when are releases cut, executor: memory}]"


def can_confine():
    bwrap = shutil.which("bwrap")
    trial = [bwrap, "--unshare-pid", "--unshare-net", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    return bwrap and subprocess.run(trial, capture_output=True).returncode == 0


def confined(folder, *options):
    readable = ["/usr", "/bin", "/lib", "/lib64", "/etc", sys.base_prefix, sys.prefix, TESTS.parent, ROOT / "rules"]
    command = [shutil.which("bwrap"), "--unshare-pid", "--unshare-net", "--die-with-parent", "--clearenv"]
    command += ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    for path in [*readable, programs().parent]:
        command += ["--ro-bind-try", path, path]
    variables = {"PATH": f"{programs()}:/usr/bin:/bin", "HOME": folder, "PYTHONPATH": TESTS, "WAGGLE_TEST_DIR": ROOT}
    for name, value in variables.items():
        command += ["--setenv", name, value]
    command += ["--bind", folder, folder, "--remount-ro", "/", "--chdir", folder]
    return list(map(str, [*command, sys.executable, "-m", "support.fuzzing", "--inside", *options]))


class Things:
    """Real ids, so that a request gets past 404. What a request can use up is made afresh."""

    def __init__(self, user, hub):
        self.user, self.hub, self._numbers = user, hub, itertools.count()
        self._dice = random.Random(0)
        self.admin = hub.client(hub.found())
        self.admin.post("/repositories", json={"name": REPOSITORY}).raise_for_status()
        self._here = {"workspaceId": user.workspace_id}
        user.claude.behave("open('new.txt', 'w').write('new'); finish()")
        self._join()
        self._run()

    def _join(self):
        self.user.post("/api/team", 201, url=self.hub.url, code=self._invite("ben", role="admin"))
        self.user.wait_for_hub()

    def _invite(self, member, **fields):
        return self.admin.post("/invitations", json={"member": member, **fields}).json()["code"]

    def _run(self):
        proposal = self.user.propose("add a file", access="workspace-write", preferredExecutorId="claude-code")
        return self.user.wait_for(self.user.confirm(proposal, allowWrite=True)["run"])["id"]

    def _session(self):
        session = HookedSession(self.user)
        session.prompt("Fix the exporter, which drops the last row")
        session.answer("I have found the cause, and will now change the loop.")
        return session.fields["session_id"]

    def _post(self, path, **body):
        return self.user.api.post(path, json=self._here | body).raise_for_status().json()

    def _first(self, path, name):
        """None if the workspace has been purged."""
        return next((each["id"] for each in self.user.api.get(path).json()[name]), None)

    def _proposal(self, kind):
        match kind:
            case "route-proposals":
                return self.user.propose("when are releases cut?", preferredExecutorId="memory")["routeDecisionId"]
            case "workflow-proposals":
                return self._post("/api/workflow-proposals", source=WORKFLOW)["id"]
            case "schedule-proposals":
                return self._post("/api/schedule-proposals", source=WORKFLOW, cron="@yearly", zone="UTC")["id"]
        rule = {"categories": ["review"], "executorIds": ["claude-code"], "dailyCap": 1}
        return self._post("/api/auto/rule-proposals", **rule)["rule"]["id"]

    def _confirmed(self, kind, name):
        prefix = "/api/auto" if name == "rule" else "/api"
        return self._post(f"{prefix}/{kind}/{self._proposal(kind)}/confirm")[name]["id"]

    def real(self, name, path):
        """A value that works for the field or parameter called `name`, or None."""
        user, number = self.user, next(self._numbers)
        match name.replace("_", "").lower():
            case "workspaceid":
                return user.workspace_id
            case "frameid" | "supersedes":
                return self._post("/api/memory/frames", frames=[{"content": f"Note {number}"}])["frames"][0]["id"]
            case "runid" if path.endswith(("/apply", "/discard")) and number % 2:
                return self._run()
            case "runid" | "continues":
                return self._first("/api/runs", "runs") or self._run()
            case "proposalid":
                return self._proposal(path.split("/")[2])
            case "sessionid":
                return self._first(f"/api/workspaces/{user.workspace_id}/sessions", "sessions") or self._session()
            case "ruleid":
                return self._confirmed("rule-proposals", "rule")
            case "scheduleid":
                return self._confirmed("schedule-proposals", "schedule")
            case "workflowid":
                return self._confirmed("workflow-proposals", "workflow")
            case "skillid":
                content = self._here | {"name": f"skill {number}", "content": "Tag it."}
                self._post("/api/waggle-dance/signal", type="broadcast", subtype="skill_share", content=content)
                return user.api.get(f"/api/workspaces/{user.workspace_id}/skills").json()["skills"][-1]["id"]
            case "signalid":
                return self._post("/api/waggle/signals", type="note", content="Hello")["id"]
            case "receiptid":
                return self._first("/api/receipts", "receipts")
            case "importid":
                return self._post("/api/imports")["id"]
            case "taskid":
                task = {"type": "new-task", "id": secrets.token_hex(8), "repository": REPOSITORY, "prompt": "Why?"}
                self.admin.post("/changes", json={"changes": [task]})
                return task["id"]
            case "name" if path.startswith("/v1/members"):
                self._invite(f"member{number}")
                return f"member{number}"
            case "machineid":
                return self.hub.client(self._invite("cy")).standing["machineId"]
            case "code":
                return self._invite("cy")
            case "toolid" | "executorid" | "preferredexecutorid" | "to":
                return "claude-code"
            case "id" if path.startswith("/api/tools"):
                return "claude-code"
            case "cwd" | "folder" | "path":
                return str(user.root / f"backup{number}" if path == "/api/backups" else user.project)
        return {"repository": REPOSITORY, "source": WORKFLOW, "cron": "@yearly", "zone": "UTC"}.get(name)

    def steer(self, value, name, path):
        """Addresses and commands are always ours. Other text mostly becomes the real thing, and at times awkward."""
        match value:
            case dict():
                fields = {key: self.steer(each, key, path) for key, each in value.items()}
                return fields | self.user.env if name == "env" else fields
            case list():
                return [self.steer(each, name.removesuffix("s"), path) for each in value]
            case str() if name in ("url", "baseUrl"):
                return self.hub.url
            case str() if name in ("verify", "command"):
                return value and "ls"
            case str() if self._dice.random() < 0.1:
                return self._dice.choice(AWKWARD)
            case str() if path.startswith(("/v1/members", "/v1/machines")) and name != "role":
                return self.real(name, path) or value  # schemathesis would come to name the admin itself.
            case str() if self._dice.random() < 0.9 and (real := self.real(name, path)):
                return real
            case str() if name in ("path", "cwd", "folder") and value.startswith("/"):
                return f"{self.user.root}{value}"
        return value


def _halve_pairs(request):
    if isinstance(request.body, bytes):
        request.body = request.body.replace(HALF.encode(), rb"\udcff")
    return request


def fuzz(folder, options):
    """Whether every answer was below 500, and neither log has a traceback."""
    import schemathesis
    from schemathesis.cli import schemathesis as command

    hub = Hub(Postgres(folder, "fsync=off"), folder).ready()
    user = Crowd(folder).person("ben")
    things = Things(user, hub)

    @schemathesis.hook
    def before_call(_context, case, options):
        options["auth"] = _halve_pairs
        case.body, case.query = (things.steer(each, "", case.path) for each in (case.body, case.query))
        for name, value in things.steer(dict(case.path_parameters), "", case.path).items():
            if value != case.path_parameters[name]:
                case.path_parameters[name] = quote(value, safe="")

    def run(client, authorization, *choices):
        arguments = ["run", str(client.base_url.join("/openapi.json")), "--checks=not_a_server_error", "--no-color"]
        arguments += ["--header", f"Authorization: {authorization}", "--generation-database=none"]
        try:
            command([*arguments, "--suppress-health-check=all", "--warnings=off", *choices, *options])
        except SystemExit as ended:
            return not ended.code

    left_out = [f"--exclude-path={path}" for path in (*ENDLESS, "/api/shutdown")]
    shell = {"path": str(user.project), "env": user.env | {"CLAUDECODE": "1"}}
    agent = user.api.post("/api/auth/agents", json=shell).json()["token"]
    passed = [
        run(user.api, f"Bearer {agent}", f"--include-name-regex={OPEN_TO_AGENTS}"),
        run(user.api, user.api.headers["Authorization"], *left_out, "--exclude-name=DELETE /api/team"),
        run(things.admin, things.admin.headers["Authorization"], *left_out),
    ]
    faults = [text for log in (user.waggle_home / "sidecar.log", hub.log) if "Traceback" in (text := log.read_text())]
    print(*faults, sep="\n")
    return all(passed) and not faults


if __name__ == "__main__":
    if sys.argv[1] == "--inside":
        sys.exit(not fuzz(Path.cwd(), sys.argv[2:]))  # Whatever it started ends with the namespace.
    (scratch := Path(sys.argv[1]).resolve()).mkdir(parents=True)
    argv = confined(scratch, *sys.argv[2:])
    os.execv(argv[0], argv)
