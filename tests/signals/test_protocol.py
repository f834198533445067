import json
import re
import socket
import sqlite3
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.components import ROOT
from support.user import eventually
from waggle.scan.documents import redact_document, suspects
from waggle.scan.secrets import Redactor

ONE, MANY = "/api/waggle-dance/signal", "/api/waggle-dance/signals"
TOKEN = "ghp_" + "Zq81LmNx7TbV4cRw" * 2 + "9KdE"
PAIRINGS = {
    "request": ["knowledge_check", "task_delegation", "skill_request", "model_recommendation"],
    "response": ["knowledge_match", "task_claim"],
    "broadcast": ["discovery", "routed_share", "skill_share", "model_recipe"],
}
TYPE_OF = {subtype: kind for kind, subtypes in PAIRINGS.items() for subtype in subtypes}


def signal(subtype="discovery", content=None, **envelope):
    return {"type": TYPE_OF[subtype], "subtype": subtype, "content": content or {}, **envelope}


def respond(waggle, subtype, **content):
    return waggle.post(ONE, 201, **signal(subtype, {"workspaceId": waggle.workspace_id, **content}))["response"]


def listed(waggle, **filters):
    answer = waggle.api.get(MANY, params=filters).json()
    assert answer["total"] == len(answer["signals"])
    return answer["signals"]


def test_the_envelope_gets_its_defaults_and_keeps_its_content(waggle):
    content = {"topic": "naïve <b>", "nested": {"list": [1, 2.5, None, True, 2**70]}}

    answer = waggle.post(ONE, 201, **signal(content=content))

    message = answer["message"]
    assert (answer["dispatched"], uuid.UUID(message["id"]).version) == (True, 4)
    assert message["createdAt"].endswith("Z")
    defaults = {"senderId": "local", "teamId": "personal::local", "referenceId": None, "routing": None}
    assert message == message | signal(content=content) | defaults
    assert listed(waggle) == [message]


def test_only_the_ten_valid_pairings_are_recorded(waggle):
    content = {"query": "q", "task": "t", "name": "n", "content": "c"}
    for kind in PAIRINGS:
        for subtype in TYPE_OF:
            valid = TYPE_OF[subtype] == kind
            answer = waggle.post(ONE, 201 if valid else 400, type=kind, subtype=subtype, content=content)
            assert valid or "Invalid type-subtype combination" in answer["error"]
    assert sorted(message["subtype"] for message in listed(waggle)) == sorted(TYPE_OF)


def test_bad_signals_are_refused_and_a_batch_is_all_or_none(waggle):
    deep = {}
    for _ in range(40):
        deep = {"a": deep}
    refused = [
        (400, signal(content=["a list"])),
        (400, signal() | {"subtype": "gossip"}),
        (400, signal("knowledge_check")),
        (400, signal("skill_share", {"name": "no text"})),
        (413, signal(content={"text": "x" * 300_000})),
        (413, signal(content=deep)),
    ]
    for status, bad in refused:
        assert waggle.post(ONE, status, **bad)["error"]
        waggle.post(MANY, status, signals=[signal(), bad])
    waggle.post(MANY, 413, signals=[signal()] * 1001)
    for body in (b"", b"{", b"\xff", b'{"content":{"a":' + b"[" * 100_000):
        assert waggle.api.post(ONE, content=body).status_code == 400
    assert waggle.api.get(MANY, params={"subtype": "gossip"}).status_code == 400
    assert listed(waggle) == []
    assert waggle.post(MANY, 201, signals=[signal()] * 1000) == {"accepted": 1000}
    assert (len(listed(waggle)), len(listed(waggle, limit=1000))) == (500, 1000)


def test_a_bad_post_does_not_fail_those_that_arrive_with_it(waggle):
    posts = [signal() | ({"type": "request"} if number % 2 else {}) for number in range(200)]
    with ThreadPoolExecutor(16) as pool:
        statuses = list(pool.map(lambda post, api=waggle.api: api.post(ONE, json=post).status_code, posts))
    assert statuses == [201, 400] * 100
    assert len({message["id"] for message in listed(waggle)}) == 100


def test_pipelined_posts_are_answered_in_order(waggle):
    def request(post, token=waggle.api.headers["Authorization"]):
        body = json.dumps(post)
        head = f"POST {ONE} HTTP/1.1\r\nHost: localhost\r\nAuthorization: {token}\r\nContent-Length: {len(body)}"
        return f"{head}\r\n\r\n{body}"

    requests = [request(signal()), request({}), request(signal()), request(signal(), "Bearer wrong"), request(signal())]
    with socket.create_connection(("127.0.0.1", waggle.api.base_url.port)) as connection:
        connection.sendall("".join(requests).encode())
        received = b""
        while len(statuses := re.findall(rb"HTTP/1.1 (\d+)", received)) < len(requests):
            received += connection.recv(65536)
    assert statuses == [b"201", b"400", b"201", b"401", b"201"]


def test_the_log_keeps_the_newest_signals_of_the_last_month(waggle):
    def stored(sql):
        with closing(sqlite3.connect(waggle.waggle_home / "waggle.db")) as store, store:
            return store.execute(sql).fetchone()

    def post_thousand():
        waggle.post(MANY, 201, signals=[signal()] * 1000)

    for _ in range(201):
        post_thousand()
    assert stored("SELECT count(*), min(seq) FROM signals") == (200_000, 1001)

    stored(f"UPDATE signals SET at = at - {31 * 86400 * 10**6}")
    post_thousand()
    assert stored("SELECT count(*), min(seq) FROM signals") == (1000, 201_001)


@pytest.mark.parametrize("chars", [150, 400])
def test_a_large_batch_may_arrive_in_pieces(waggle, chars):
    body = json.dumps({"signals": [signal(content={"topic": "x" * chars})] * 1000}).encode()
    pieces = (time.sleep(0.01) or body[start : start + 50_000] for start in range(0, len(body), 50_000))
    response = waggle.api.post(MANY, content=pieces, headers={"Content-Length": str(len(body))})
    assert response.json() == {"accepted": 1000}


def test_batches_that_arrive_together_stand_or_fall_alone(waggle):
    def post(size):
        last = signal() | ({"type": "request"} if size % 3 == 0 else {})
        return waggle.api.post(MANY, json={"signals": [*[signal()] * (size - 1), last]}).json().get("accepted")

    assert listed(waggle) == []
    with ThreadPoolExecutor(8) as pool:
        accepted = list(pool.map(post, range(1, 41)))

    assert accepted == [size if size % 3 else None for size in range(1, 41)]
    assert len(listed(waggle, limit=1000)) == sum(filter(None, accepted))


def test_filters(waggle):
    first, share, reply = (
        waggle.post(ONE, 201, **each)["message"]
        for each in (
            signal(content={"tool": "codex"}, teamId="bees"),
            signal("routed_share", routing=[{"userId": "reviewer", "reason": "owns it"}]),
            signal("knowledge_match", referenceId="question-1"),
        )
    )
    assert listed(waggle) == [reply, share, first]
    assert listed(waggle, tool="codex") == listed(waggle, teamId="bees") == [first]
    assert listed(waggle, recipient="reviewer") == listed(waggle, subtype="routed_share") == [share]
    assert listed(waggle, referenceId="question-1") == listed(waggle, since=share["createdAt"]) == [reply]


def test_knowledge_check_searches_through_the_gate(waggle):
    shared = waggle.remember("The cache is Postgres now")
    waggle.remember("The cache contract is with Aardvark", "--sensitivity", "private")

    response = respond(waggle, "knowledge_check", query="cache")

    assert "Postgres" in response
    assert "Aardvark" not in response
    (receipt,) = waggle.json("receipts")["receipts"]
    assert (receipt["path"], receipt["frameIds"]) == ("knowledge_check", [shared])
    assert "workspaceId" in waggle.post(ONE, 201, **signal("knowledge_check", {"query": "cache"}))["response"]


def test_task_delegation_makes_a_proposal_that_waits_for_a_person(waggle, claude):
    response = respond(waggle, "task_delegation", task="fix the exporter", context="It drops rows.")

    (waiting,) = waggle.json("proposals")["proposals"]
    assert waiting["id"] in response
    assert claude.starts == []
    waggle("proposals", "confirm", waiting["id"], "--yes")
    assert "It drops rows." in claude.starts[0]["message"]


def test_a_task_is_claimed_once_even_across_a_restart(waggle):
    claims = [signal("task_claim", referenceId="task-1", senderId=f"worker-{number}") for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(lambda claim, api=waggle.api: api.post(ONE, json=claim).status_code, claims))
    waggle.kill_sidecar()

    assert sorted(statuses) == [201] + [409] * 7
    (winner,) = listed(waggle, referenceId="task-1")
    assert winner["senderId"] in waggle.post(ONE, 409, **claims[0])["error"]


def test_a_shared_skill_is_kept_for_review_and_can_be_asked_for(waggle, claude):
    kept = json.loads(respond(waggle, "skill_share", name="review-migrations", content="Check the down step."))
    respond(waggle, "skill_share", patternKey="grep-then-edit", toolsUsed=["Grep", "Edit"])

    pattern, skill = waggle.json("skills")["skills"]
    assert (kept["skillName"], skill["status"], pattern["name"]) == (
        "review-migrations",
        "unreviewed",
        "grep-then-edit",
    )
    assert "Check the down step." in waggle("skills", "show", skill["id"][:8]).stdout
    offers = respond(waggle, "skill_request", skill="review").splitlines()
    assert [offer.split(":")[0] for offer in offers] == [
        "- skill review-migrations",
        "- executor claude-code",
        "- executor codex",
        "- executor opencode",
    ]
    assert "- tool cursor" in respond(waggle, "skill_request", query="Cursor")
    waggle("skills", "discard", skill["id"])
    assert waggle.json("skills")["skills"] == [pattern]


def test_model_recommendation_asks_the_router(waggle, claude):
    assert respond(waggle, "model_recommendation", query="fix the exporter").startswith("claude-code:")
    waggle("policy", "deny", "anthropic")
    assert "denies anthropic" in respond(waggle, "model_recommendation", query="fix the exporter")


def test_an_agent_posts_only_to_its_own_workspace(waggle):
    agent = {"Authorization": "Bearer " + waggle("token", env={"CLAUDECODE": "1"}).stdout.strip()}
    assert waggle.api.post(ONE, headers=agent, json=signal(content={"workspaceId": "other"})).status_code == 403
    assert waggle.api.post(ONE, headers=agent, json=signal()).json()["message"]["senderId"] == "claude-code"
    assert [entry["workspaceId"] for entry in waggle.feed()] == [waggle.workspace_id]


def test_hive_query_finds_notes_runs_and_messages(waggle, claude):
    note = waggle.remember("Retries back off exponentially")
    run = waggle.json("run", "explain the retry loop", "--yes")
    waggle.json("run", "tidy up", "--yes")
    respond(waggle, "discovery", topic="Retrying hides the bug")
    respond(waggle, "discovery", topic="Something else")

    found = waggle.json("feed", "about", "retry")

    assert {frame["id"] for frame in found["entities"]} == {note, run["noteId"]}
    assert [each["id"] for each in found["relatedTasks"]] == [run["id"]]
    assert [each["content"]["topic"] for each in found["relatedMessages"]] == ["Retrying hides the bug"]


def test_secrets_are_the_only_change_to_content(waggle):
    content = {"log": [f"line\n{TOKEN}"], "db": {"password": "hunter2x!", "port": 5432}, "note": "reset my password"}

    stored = waggle.post(ONE, 201, **signal(content=content))["message"]["content"]

    assert stored == content | {"log": ["line\n[REDACTED]"], "db": {"password": "[REDACTED]", "port": 5432}}
    assert not any(secret in waggle.stored_bytes() for secret in (TOKEN.encode(), b"hunter2x"))


REDACTOR = Redactor(ROOT / "rules")


@given(st.sampled_from(["", " ", "\n", "\t", '"', "\\", "é ", "=", "\x1b[0m", "\x00", "\f"]), st.text(max_size=5))
def test_the_quick_scan_finds_whatever_the_full_one_would(before, key):
    document = {key: [{"text": f"see{before}{TOKEN}"}]}
    if redact_document(REDACTOR, document) != document:
        assert suspects(REDACTOR, [b"{}", json.dumps(document, ensure_ascii=False).encode()]) == [1]


def test_killing_the_sidecar_under_load_loses_no_acknowledged_signal(waggle):
    acknowledged, url, headers = [], waggle.api.base_url, waggle.api.headers

    def keep_posting(worker):
        with httpx.Client(base_url=url, headers=headers, trust_env=False) as api, pytest.raises(httpx.TransportError):  # noqa: PT012
            while True:
                acknowledged.append(api.post(ONE, json=signal(content={"tool": str(worker)})).json()["message"]["id"])

    with ThreadPoolExecutor(8) as pool:
        workers = [pool.submit(keep_posting, worker) for worker in range(8)]
        eventually(lambda: len(acknowledged) > 500)
        waggle.kill_sidecar()
    for worker in workers:
        worker.result()

    stored = {message["id"] for worker in range(8) for message in listed(waggle, tool=worker, limit=1000)}
    assert stored >= set(acknowledged)


def emit(waggle, call, **env):
    script = f"from waggle.emitter import *; import json; print(json.dumps({call}))"
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=waggle.project,
        env=waggle.env | env,
        capture_output=True,
        text=True,
        check=True,
    )
    return json.loads(done.stdout), len(done.stderr.splitlines())


def test_the_emitter_fails_open(waggle):
    call = "emit_signal('broadcast', 'discovery', {'topic': 'hello'})"
    assert emit(waggle, call) == (None, 1)
    assert waggle.json("status")["running"] is False

    waggle("remember", "Start the sidecar")
    message, warnings = emit(waggle, call)

    assert (listed(waggle), message["senderId"], warnings) == ([message], "hook", 0)
    assert waggle.feed()[-1]["workspaceId"] == waggle.workspace_id
    assert emit(waggle, call.replace("broadcast", "request")) == (None, 1)
    assert emit(waggle, call.replace("'hello'", "object()")) == (None, 1)
    assert emit(waggle, "maybe_emit_discovery('stop', 'normal', {})") == (None, 0)
    assert emit(waggle, "maybe_emit_discovery('session-start', 'high', {})") == (None, 0)
    assert emit(waggle, "maybe_emit_discovery('stop', 'high', {})", WAGGLE_SIGNAL_EMIT="0") == (None, 0)
    assert emit(waggle, "maybe_emit_discovery('stop', 'high', {})")[0]["content"]["importance"] == "high"
