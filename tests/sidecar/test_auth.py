import re

import pytest

IN_CLAUDE = {"CLAUDECODE": "1"}
OPEN_TO_AGENTS = {
    "GET /health",
    "GET /api/status",
    "POST /api/workspaces",
    "POST /api/memory/frames",
    "POST /api/memory/search",
    "POST /api/route-proposals",
    "POST /api/waggle-dance/signal",
    "POST /api/waggle-dance/signals",
    "POST /api/waggle/signals",
    "POST /mcp",
}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def statuses(waggle, headers):
    """What every route answers to an empty request."""
    answers = {}
    for path, methods in waggle.api.get("/openapi.json").json()["paths"].items():
        for method in map(str.upper, methods):
            response = waggle.api.request(method, re.sub(r"{\w+}", "x", path), headers=headers, json={})
            answers[f"{method} {path}"] = response.status_code
    return answers


@pytest.mark.parametrize("token", ["", "Bearer wrong", "Bearer e30=.00", "Basic abc"])
def test_everything_but_health_wants_a_token(waggle, token):
    answers = statuses(waggle, {"Authorization": token})
    assert {route for route, status in answers.items() if status != 401} == {"GET /health"}


def test_foreign_hosts_and_origins_are_refused(waggle):
    port = waggle.api.base_url.port
    foreign = [
        {"Host": f"evil.example:{port}"},
        {"Host": "127.0.0.1.evil.example"},
        {"Origin": "https://evil.example"},
        {"Origin": f"http://localhost:{port + 1}"},
        {"Origin": "null"},
    ]
    assert {waggle.api.get(path, headers=h).status_code for h in foreign for path in ("/health", "/api/status")} == {
        403
    }
    assert waggle.api.get("/api/status", headers={"Origin": f"http://localhost:{port}"}).status_code == 200


def test_an_agent_can_reach_only_its_own_few_routes(waggle, claude):
    token = waggle("token", env=IN_CLAUDE).stdout.strip()

    answers = statuses(waggle, bearer(token))

    assert token != (waggle.waggle_home / "token").read_text()
    assert {route for route, status in answers.items() if status != 403} == OPEN_TO_AGENTS


def test_an_agent_is_tied_to_its_workspace(waggle, claude):
    other = waggle.open_workspace(waggle.repository("other"))
    agent = bearer(waggle("token", env=IN_CLAUDE).stdout.strip())

    for path, body in {
        "/api/memory/search": {"query": "anything"},
        "/api/memory/frames": {"frames": [{"content": "planted"}]},
        "/api/route-proposals": {"prompt": "anything"},
    }.items():
        assert waggle.api.post(path, headers=agent, json={"workspaceId": other, **body}).status_code == 403


def test_the_cli_in_an_agents_shell_recalls_through_the_gate(waggle, claude):
    shared = waggle.remember("The billing service retries twice")
    waggle.remember("The billing contract ends in May", "--sensitivity", "private")

    found = waggle.json("recall", "billing", env=IN_CLAUDE)

    assert [frame["id"] for frame in found["results"]] == [shared]
    assert "private" in found["withheld"][0]["reason"]
    (receipt,) = waggle.json("receipts")["receipts"]
    assert (receipt["destination"], receipt["path"], receipt["frameIds"]) == ("anthropic", "recall", [shared])


def test_an_agents_note_never_displaces_the_users(waggle, claude):
    users = waggle.remember("We deploy from main")

    assert "Only the user" in waggle.refusal("remember", "We deploy from dev", "--supersedes", users, env=IN_CLAUDE)
    assert "agent cannot" in waggle.refusal("forget", users, "--yes", env=IN_CLAUDE)
    assert waggle.json("remember", "Deploys take an hour", env=IN_CLAUDE)["source"] == "claude-code"
    assert "We deploy from main" in waggle.recall("deploy")


def test_an_agent_can_ask_for_a_run_but_only_a_person_can_start_it(waggle, claude):
    waggle.remember("The importer is slow because of the lock")
    task = "find out why the importer is slow"

    assert "because of the lock" not in waggle("propose", task, "--json", env=IN_CLAUDE).stdout
    command = re.search(r"`waggle (.*)`", waggle.refusal("run", task, "--yes", env=IN_CLAUDE))[1]
    assert "agent cannot" in waggle.refusal(*command.split(), "--yes", env=IN_CLAUDE)
    assert "agent cannot" in waggle.refusal("down", env=IN_CLAUDE)
    assert claude.starts == []

    assert len(waggle.json("proposals")["proposals"]) == 2
    assert waggle(*command.split(), "--yes").stdout == "Done.\n"
    (left,) = waggle.json("proposals")["proposals"]
    waggle("proposals", "reject", left["id"])
    assert waggle.json("proposals") == {"proposals": []}


def test_a_browser_trades_a_link_once(waggle):
    code = waggle.post("/api/auth/links", 201)["token"]

    traded = waggle.api.post("/api/auth/sessions", headers=bearer(code))

    session = bearer(traded.json()["token"])
    assert "set-cookie" not in traded.headers
    assert waggle.api.get("/api/runs", headers=session).status_code == 200
    assert waggle.api.post("/api/auth/links", headers=session).status_code == 403
    assert waggle.api.post("/api/auth/sessions", headers=bearer(code)).status_code == 401
    unspent = waggle.post("/api/auth/links", 201)["token"]
    assert waggle.api.get("/api/runs", headers=bearer(unspent)).status_code == 401


def test_a_client_can_be_pointed_at_the_sidecar(waggle):
    waggle.remember("Reached over TCP")
    pointed = {
        "WAGGLE_HOME": str(waggle.root / "elsewhere"),
        "WAGGLE_SIDECAR_URL": waggle.json("status")["url"],
        "WAGGLE_TOKEN": waggle("token").stdout,
    }
    assert waggle.recall("TCP", env=pointed) == ["Reached over TCP"]
    assert "WAGGLE_TOKEN" in waggle.refusal("recall", "TCP", env=pointed | {"WAGGLE_TOKEN": ""})
