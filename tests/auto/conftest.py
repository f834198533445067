import httpx
import pytest

PUPPET = """
import http.client, re
task = message.rpartition("# Task")[2]
for workspace, number in re.findall(r"relay:(\\w+):(\\d+)", task):  # with no run id, as if it were the user's script
    home = {root!r} + "/home/.waggle/"
    host = json.load(open(home + "sidecar.json"))["url"].removeprefix("http://")
    def call(method, path, body=None):
        connection = http.client.HTTPConnection(host)
        connection.request(method, path, body, dict(Authorization="Bearer " + open(home + "token").read()))
        return connection.getresponse()
    events = call("GET", "/api/runs/%s/events" % os.environ["WAGGLE_RUN_ID"])
    while b"started" not in events.readline():  # A real model takes this long to answer.
        pass
    other = json.load(open({root!r} + "/relays.json"))[workspace]
    content = dict(workspaceId=workspace, task="Review the code relay:%s:%d" % (other, int(number) + 1))
    post = dict(type="request", subtype="task_delegation", content=content)
    note("relay-" + number, json.load(call("POST", "/api/waggle-dance/signal", json.dumps(post)))["response"])
if "await" in task:
    await_file("go")
if "fix" in task.lower():
    open("fixed.txt", "w").write("fixed")
finish()
"""


@pytest.fixture
def profile(waggle):
    """The login shell and the user's terminal both have an API key."""
    waggle.env |= {"SHELL": str(waggle.bin / "sh"), "ANTHROPIC_API_KEY": "dummy"}
    path = waggle.home / ".profile"
    path.write_text("")
    return path


@pytest.fixture
def puppet(waggle, claude, profile):
    claude.behave(PUPPET.format(root=str(waggle.root)))
    waggle.commit("Start", {"README.md": "A project."})
    return claude


class Chores:
    """Auto mode through the HTTP API, which is quicker than the command."""

    def __init__(self, user):
        self._user = user

    def rule(self, **fields):
        ask = {"workspaceId": self._user.workspace_id, "categories": ["review"], "executorIds": ["claude-code"]}
        proposed = self._user.post("/api/auto/rule-proposals", **ask | {"dailyCap": 50, "delegations": True} | fields)
        path = f"/api/auto/rule-proposals/{proposed['rule']['id']}/confirm"
        return self._user.post(path, 201, allowWrite="access" in fields)["rule"]["id"]

    def delegation(self, task, **content):
        content = {"workspaceId": self._user.workspace_id, "task": task, **content}
        return {"type": "request", "subtype": "task_delegation", "content": content}

    def delegate(self, task, token=None, **content):
        headers = httpx.Headers({"Authorization": f"Bearer {token}"} if token else {})
        posted = self._user.api.post("/api/waggle-dance/signal", json=self.delegation(task, **content), headers=headers)
        return posted.raise_for_status().json()["response"]

    def offer(self, task, env=None, **fields):
        proposal = self._user.propose(task, env=env, **fields)
        path = f"/api/route-proposals/{proposal['routeDecisionId']}/auto"
        return self._user.post(path, env=env, atTerminal=True)["auto"]

    def runs(self):
        """Oldest first."""
        return self._user.api.get("/api/runs", params={"limit": 200}).json()["runs"][::-1]

    def settle(self):
        return [self._user.wait_for(run) for run in self.runs()]

    def used(self):
        return [rule["usedToday"] for rule in self._user.api.get("/api/auto").json()["rules"]]

    def schedule(self, task, cron="* * * * * *"):
        proposal = self._user.post(
            "/api/schedule-proposals", workspaceId=self._user.workspace_id, prompt=task, cron=cron
        )
        return self._user.post(f"/api/schedule-proposals/{proposal['id']}/confirm", 201)["schedule"]["id"]

    def ticks(self, schedule_id, status):
        ticks = self._user.api.get(f"/api/schedules/{schedule_id}").json()["schedule"]["ticks"]
        return [tick for tick in ticks if tick["status"] == status]


@pytest.fixture
def chores(waggle):
    return Chores(waggle)
