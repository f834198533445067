"""The hub's API, called as a sidecar that does not keep to the rules might."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import httpx
import pytest

from support.teams import REPOSITORY
from waggle.client.transport import server_sent_events

pytestmark = pytest.mark.real
OFFER = {"repository": REPOSITORY, "writes": False, "executorIds": []}


def item(kind, **fields):
    defaults = {
        "note": {"kind": "fact", "content": "A note", "sensitivity": "normal", "createdAt": "2027-01-01T00:00:00Z"},
        "new-task": {"prompt": "A task"},
        "withdrawal": {"why": "forgotten"},
    }
    return {"type": kind, "id": secrets.token_hex(8), "repository": REPOSITORY} | defaults[kind] | fields


def push(client, *changes):
    return list(client.post("/changes", json={"changes": changes}).raise_for_status().json()["refused"].values())


def log_of(client):
    marker = item("note")
    push(client, marker)
    with client.stream("POST", "/stream", json={"repositories": [REPOSITORY], "after": 0}) as response:
        _, (_, page) = islice(server_sent_events(response.iter_bytes()), 2)
    push(client, item("withdrawal", id=marker["id"], why="unshared"))
    return [each["item"] for each in page["entries"][:-1] if each["item"].get("why") != "unshared"]


def admit(hub, admin, name, role="member"):
    return hub.client(admin.post("/invitations", json={"member": name, "role": role}).json()["code"])


def found(hub):
    admin = hub.client(hub.found())
    admin.post("/repositories", json={"name": REPOSITORY}).raise_for_status()
    return admin


def test_teams_with_the_same_names_and_ids_see_nothing_of_each_other(hubs):
    ours, theirs = found(hubs[0]), found(hubs[1])
    ben, note, task = admit(hubs[0], ours, "ben"), item("note", content="Ours"), item("new-task")
    push(ours, note, task)
    ours.put("/budgets", json={"runs": 0})
    ours.put("/policy", json={"rules": [{"deny": ["openai"]}]})
    before = [log_of(ours), *(ours.get(path).text for path in ("/standing", "/budgets", "/audit"))]

    assert log_of(theirs) == []
    assert theirs.post("/runner", json={"holding": [], "offers": [OFFER]}).json()["task"] is None
    assert theirs.post("/reservations", json={"id": task["id"], "usd": 1, "taskId": task["id"]}).status_code == 201
    assert push(theirs, note | {"content": "Theirs"}, item("withdrawal", id=note["id"])) == []
    held = {"id": task["id"], "attempt": 1, "status": "completed"}
    assert theirs.post("/runner", json={"holding": [held], "offers": []}).json()["stop"] == [task["id"]]
    attempts = [
        theirs.post(f"/tasks/{task['id']}/cancel"),
        theirs.delete("/members/ben"),
        theirs.put("/members/ben", json={"role": "viewer"}),
        theirs.delete(f"/machines/{ben.standing['machineId']}"),
        theirs.put("/budgets", json={"member": "ben", "runs": 1}),
    ]
    assert [each.status_code for each in attempts] == [404] * 5
    theirs.post("/repositories", json={"name": REPOSITORY, "included": False}).raise_for_status()

    assert [each["name"] for each in theirs.get("/members").json()["members"]] == ["ana"]
    assert theirs.get("/standing").json()["policy"] == {} and "openai" not in theirs.get("/audit").text
    assert [log_of(ours), *(ours.get(path).text for path in ("/standing", "/budgets", "/audit"))] == before
    assert ben.get("/standing").json()["role"] == "member"


def test_every_route_wants_a_token_and_the_right_role(hubs):
    admin = found(hubs[0])
    member, viewer = admit(hubs[1], admin, "ben"), admit(hubs[1], admin, "vi", "viewer")
    paths = httpx.get(f"{hubs[0].url}/openapi.json", trust_env=False).json()["paths"]
    routes = [(method, path[3:]) for path in paths if path not in ("/health", "/v1/join") for method in paths[path]]

    def refused(client, status):
        def call(method, path):
            return client.request(method, path.format(name="ana", machine_id="0" * 16, task_id="0" * 16), json={})

        return sorted(f"{method} {path}" for method, path in routes if call(method, path).status_code == status)

    assert refused(member, 403) == [
        *("delete /members/{name}", "get /audit", "post /repositories", "put /budgets", "put /budgets/reserve"),
        *("put /members/{name}", "put /policy"),
    ]
    assert member.post("/invitations", json={"member": "ana"}).status_code == 403
    assert member.post("/invitations", json={"role": "admin"}).status_code == 409
    assert member.delete(f"/machines/{admin.standing['machineId']}").status_code == 404
    assert admin.put("/members/ana", json={"role": "member"}).status_code == 409
    note, task = item("note"), item("new-task")
    push(admin, note, task)
    assert len(push(viewer, item("note"), item("new-task"))) == 2
    assert len(push(member, note | {"content": "Forged"}, item("withdrawal", id=note["id"]))) == 2
    assert len(push(member, {"type": "from-the-future"}, item("note"), item("note", content=" "))) == 2
    assert viewer.post("/runner", json={"holding": [], "offers": [OFFER]}).json()["task"] is None
    assert member.post(f"/tasks/{task['id']}/cancel").status_code == 404

    admin.delete("/members/ben").raise_for_status()
    assert len(refused(member, 401)) == len(routes)


def test_an_invitation_admits_one_machine_and_then_expires(hubs, postgres):
    admin = found(hubs[0])
    code, late = (admin.post("/invitations", json={"member": name}).json()["code"] for name in ("ben", "late"))
    postgres.rows("UPDATE invitations SET expires_at = now() WHERE member = 'late'")

    def join(hub, code):
        return httpx.post(f"{hub.url}/v1/join", json={"code": code, "machine": "m"}, trust_env=False).status_code

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(join, hubs * 3, [code] * 6)) == [201] + [403] * 5
    assert join(hubs[0], late) == 403


def test_racing_runners_claim_each_task_once_and_a_repeat_changes_nothing(hubs):
    admin = found(hubs[0])
    note, tasks = item("note", content="With \0 in it"), [item("new-task") for _ in range(30)]
    changes = [note, *tasks, item("withdrawal", id=note["id"])]
    assert push(admin, *changes) == []
    runners = [admit(hubs[number % 2], admin, f"runner{number}") for number in range(6)]
    lost, again = (runners[0].post("/runner", json={"holding": [], "offers": [OFFER]}).json()["task"] for _ in range(2))
    assert lost == again

    def drain(runner):
        claimed = []
        while True:
            holding = [{"id": each, "attempt": 1, "status": "completed"} for each in claimed[-1:]]
            if not (task := runner.post("/runner", json={"holding": holding, "offers": [OFFER]}).json()["task"]):
                return claimed
            claimed.append(task["id"])

    with ThreadPoolExecutor(6) as pool:
        claimed = [task_id for ids in pool.map(drain, runners) for task_id in ids]
    assert sorted(claimed) == sorted(task["id"] for task in tasks)

    before = log_of(admin)
    assert push(admin, *changes, note) == []
    assert log_of(admin) == before
    assert [each.get("status") or each["type"] for each in before] == ["withdrawal", *["completed"] * 30]
