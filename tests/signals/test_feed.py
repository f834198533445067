import json
import socket
import sqlite3
from contextlib import closing, contextmanager
from itertools import islice

import psutil

ONE, MANY, FEED = "/api/waggle-dance/signal", "/api/waggle-dance/signals", "/api/waggle/signals"


def discovery(**content):
    return {"type": "broadcast", "subtype": "discovery", "content": content}


@contextmanager
def following(waggle, **headers):
    """The id and the text of each signal on the stream."""
    with waggle.api.stream("GET", "/api/waggle/stream", headers=headers) as response:
        lines = response.iter_lines()
        assert next(lines) == "event: connected"
        next(lines)

        def signals():
            for line in lines:
                if line.startswith("id: "):
                    assert next(lines) == "event: signal"
                    yield line[4:], json.loads(next(lines)[6:])["content"]

        yield signals()


def test_categories_priorities_and_text(waggle):
    cases = [
        ("broadcast", "discovery", {"topic": "a", "title": "b"}, "discovery", "normal", "discovery: a"),
        ("request", "skill_request", {"skill": "s", "importance": "high"}, "discovery", "high", "skill_request: s"),
        ("broadcast", "routed_share", {"a": 1, "b": 2, "c": 3, "d": 4}, "handoff", "normal", "routed_share (a, b, c)"),
        ("response", "knowledge_match", {}, "insight", "normal", "knowledge_match"),
        ("response", "task_claim", {"task": "t", "importance": "low"}, "coordination", "normal", "task_claim: t"),
        ("broadcast", "model_recipe", {"title": "x", "importance": "critical"}, "alert", "critical", "model_recipe: x"),
        (
            "broadcast",
            "discovery",
            {"query": "q", "priority": "low", "importance": "critical"},
            "discovery",
            "low",
            "discovery: q",
        ),
    ]
    for kind, subtype, content, category, priority, text in cases:
        message = waggle.post(ONE, 201, type=kind, subtype=subtype, content=content)["message"]
        entry = waggle.feed()[-1]
        assert (entry["type"], entry["content"], entry["workspaceId"]) == (f"waggle-dance:{category}", text, "global")
        assert (entry["metadata"]["priority"], entry["metadata"]["protocolMessage"]) == (priority, message)


def test_acknowledging_survives_a_restart_and_total_counts_before_the_limit(waggle):
    first, *_ = (waggle.post(FEED, 201, type="build:done", content=f"build {number}") for number in range(3))
    assert (first["workspaceId"], first["acknowledged"]) == ("global", False)

    waggle("feed", "ack", first["id"])
    waggle.kill_sidecar()

    unread = waggle.api.get(FEED, params={"unacked": 1, "limit": 1}).json()
    assert ([entry["content"] for entry in unread["signals"]], unread["total"]) == (["build 2"], 2)
    assert waggle.api.patch(f"{FEED}/sig-1-1/ack").status_code == 404
    assert waggle.api.post(FEED, json={"type": "no content"}).status_code == 400


def test_a_stream_is_live_and_resumes_without_a_gap(waggle):
    waggle.post(ONE, 201, **discovery(topic="before"))
    with following(waggle) as signals:
        waggle.post(ONE, 201, **discovery(topic="live"))
        last_id, text = next(signals)
    waggle.post(MANY, 201, signals=[discovery(topic=f"missed {number}") for number in range(300)])
    waggle.kill_sidecar()

    with following(waggle, **{"Last-Event-ID": last_id}) as signals:
        missed = [text for _, text in islice(signals, 300)]

    assert text == "discovery: live"
    assert missed == [f"discovery: missed {number}" for number in range(300)]


def test_a_reader_that_stops_reading_neither_blocks_others_nor_grows_memory(waggle):
    sidecar = psutil.Process(waggle.api.get("/api/status").json()["pid"])
    batch = [discovery(topic="bulk", padding="lorem ipsum " * 1000)] * 100
    head = f"GET /api/waggle/stream HTTP/1.1\r\nHost: localhost\r\nAuthorization: {waggle.api.headers['Authorization']}"
    stalled = [socket.create_connection(("127.0.0.1", waggle.api.base_url.port)) for _ in range(10)]
    for reader in stalled:
        reader.sendall(f"{head}\r\n\r\n".encode())
    for _ in range(10):
        waggle.post(MANY, 201, signals=batch)
    before = sidecar.memory_info().rss

    for _ in range(20):  # 24 MB for each of the ten
        waggle.post(MANY, 201, signals=batch)

    with following(waggle) as signals:
        waggle.post(ONE, 201, **discovery(topic="still live"))
        assert next(signals)[1] == "discovery: still live"
    assert sidecar.memory_info().rss - before < 20 * 2**20
    for reader in stalled:
        reader.close()


def test_old_signals_are_dropped(waggle):
    waggle.post(MANY, 201, signals=[discovery(topic="old"), discovery(topic="recent")])
    waggle.kill_sidecar()
    with closing(sqlite3.connect(waggle.waggle_home / "waggle.db")) as db, db:
        db.execute("UPDATE signals SET at = at - 31 * 86400e6 WHERE seq = 1")

    waggle.post(ONE, 201, **discovery(topic="new"))

    assert [entry["content"] for entry in waggle.feed()] == ["discovery: recent", "discovery: new"]


def test_waggle_feed_shows_it_live(waggle, session):
    with waggle.terminal("feed") as terminal:
        terminal.expect("test:ready")
        session.prompt("From now on always use pnpm in this repo, never npm.")
        terminal.expect(r"project · claude-code.*prompt:submitted")
        terminal.expect(r"memory:saved.*pnpm")
        terminal.sendintr()
    assert {entry["workspaceId"] for entry in waggle.json("feed", "--here")["signals"]} == {waggle.workspace_id}
