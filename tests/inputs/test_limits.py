"""What `docs/limits.md` promises. Where the system can, the sidecar's memory is capped."""

import json
import os
import resource
import socket
from compression import zstd
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

from support.histories import ClaudeTranscript, write
from support.hooked import HookedSession
from support.mcp_pipe import tool_call
from support.user import eventually
from waggle.errors import TooLarge
from waggle.sidecar.pace import HOURLY, Pace, TooOften
from waggle.sidecar.sse import MAX_STREAMS

MB = 2**20
CROWDED = b'{"a":[' + b"{}," * (10 * MB) + b"{}]}"
LAUGHS = "a0: &a0 {x: 1}\n" + "".join(f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 60))
DOTTED = "a" + ".a" * 40_000 + " = 1"


@pytest.fixture
def capped(waggle):
    """Parsing `CROWDED` would take twice what it is left."""
    waggle.remember("Something worth keeping")
    pid = waggle.api.get("/api/status").json()["pid"]
    if hasattr(resource, "prlimit"):
        resource.prlimit(pid, resource.RLIMIT_DATA, (psutil.Process(pid).memory_info().data + 400 * MB,) * 2)
    yield waggle
    assert waggle.api.get("/api/status").json()["pid"] == pid and waggle.found("keeping")
    assert "Traceback" not in (waggle.waggle_home / "sidecar.log").read_text()


def connect(waggle):
    return socket.create_connection(("127.0.0.1", waggle.api.base_url.port), timeout=60)


def test_requests_past_a_limit_are_refused(capped):
    def refusal(body, path="/api/memory/frames"):
        response = capped.api.post(path, content=body)
        assert len(response.content) < 20_000
        return f"{response.status_code} {response.json()['error']}"

    for path in ("/api/memory/frames", "/api/waggle-dance/signal", "/mcp"):
        assert refusal(CROWDED, path).startswith("413 The request holds over 200,000 values")
    assert "200,000 values" in refusal(('["∀",' + "{}," * MB + "1]").encode("utf-16"))
    assert refusal(b" " * MB for _ in range(33)).startswith("413 The request is over 32 MB")
    assert "nested too deeply" in refusal(b"[" * 100_000)
    long_name = json.dumps({"workspaceId": "x" * 20 * MB, "frames": []})
    with ThreadPoolExecutor(12) as pool:
        assert {each[:3] for each in pool.map(refusal, [long_name.encode()] * 12)} == {"404"}

    commas = {"content": 'a, [b], {"c"}, \\' * 10_000}
    assert len(capped.post("/api/memory/frames", 201, workspaceId=capped.workspace_id, frames=[commas] * 6)["frames"])


def test_connections_past_a_limit_are_refused(capped):
    health = b"GET /health HTTP/1.1\r\nHost: localhost\r\n"
    trailer = health + b"Transfer-Encoding: chunked\r\n\r\n0\r\nA: "
    for start, piece in [(health + b"A: ", b"a"), (health, b"A: b\r\n"), (trailer, b"a"), (b"", health + b"\r\n")]:
        with connect(capped) as connection, pytest.raises(ConnectionError):
            connection.sendall(start + piece * (64 * MB // len(piece)))

    head = f"GET /api/waggle/stream HTTP/1.1\r\nHost: localhost\r\nAuthorization: {capped.api.headers['Authorization']}"

    def open_stream(stack):
        connection = stack.enter_context(connect(capped))
        connection.sendall(f"{head}\r\n\r\n".encode())
        return int(connection.recv(12)[9:])

    with ExitStack() as stack:
        assert [open_stream(stack) for _ in range(MAX_STREAMS + 1)] == [200] * MAX_STREAMS + [503]
        assert capped.found("keeping")
    with ExitStack() as stack:
        assert eventually(lambda: open_stream(stack) == 200)


def test_files_past_a_limit_are_refused(capped):
    def policy_problem():
        return capped.api.get(f"/api/workspaces/{capped.workspace_id}/policy").json()["problem"]

    os.mkfifo(repository_file := capped.project / ".waggle.toml")
    assert "not a regular file" in policy_problem()
    repository_file.unlink()
    for text, cause in [
        (DOTTED, "dotted parts"),
        ("[a.b]\n" * 30_000, "keys and values"),
        ("a=" + "[" * 999, "nested"),
    ]:
        write(repository_file, text)
        assert cause in policy_problem()
    repository_file.unlink()

    for tool, name, content, cause in [
        ("hermes", ".hermes/config.yaml", LAUGHS, "aliases"),
        ("codex", ".codex/config.toml", DOTTED, "dotted parts"),
        ("claude-code", ".claude/settings.json", CROWDED, "1,000,000 values"),
    ]:
        path = write(capped.home / name, content)
        assert cause in capped.post("/api/tools/hooks", id=tool, action="install", env=capped.env)["error"]
        path.unlink()

    capped.configure('[models.default]\nbase_url = "http://127.0.0.1:9/v1"\nmodel = "m"\nlocal = true')
    write(capped.waggle_home / "personas/poet.md", f"---\n{LAUGHS}---\nRhyme.")
    assert "aliases" in {each["id"]: each["reason"] for each in capped.propose("Hi")["rejected"]}["persona:poet"]

    assert HookedSession(capped).relay(CROWDED) == ""


def test_a_compressed_file_is_read_only_as_far_as_it_is_plausible(waggle):
    start = zstd.compress(ClaudeTranscript(waggle).line("user", "Hello").encode())
    for name, filling in [("line", b"x"), ("lines", b"\n")]:
        path = write(waggle.root / f"{name}.zst", start + zstd.compress(filling * MB) * 100_000)

        process = waggle.start("import", path, "--yes")

        assert "200 times its size" in "".join(process.communicate())


def test_text_on_stdin_is_never_stored_garbled(waggle):
    for encoding in ("latin-1", "utf-16"):
        with write(waggle.root / "note", "café".encode(encoding)).open() as file:
            assert "save it as UTF-8" in waggle.start("remember", "-", stdin=file).communicate()[1]


def test_an_allowance_comes_back_evenly_and_a_refusal_costs_nothing():
    clock = [0]
    pace, notes = Pace(lambda: clock[0]), HOURLY["notes"]
    for _ in range(notes):
        pace.spend("codex", "ours", {"notes": 1})

    with pytest.raises(TooOften, match="try again in 2 s"):
        pace.spend("codex", "ours", {"proposals": HOURLY["proposals"], "notes": 1})
    with pytest.raises(TooLarge):
        pace.spend("hermes", "ours", {"notes": notes + 1})
    pace.spend("codex", "ours", {"proposals": HOURLY["proposals"]})
    pace.spend("codex", "theirs", {"notes": notes})
    pace.spend("hermes", "ours", {"notes": notes})
    clock[0] += 1800
    pace.spend("codex", "ours", {"notes": notes // 2})
    with pytest.raises(TooOften):
        pace.spend("codex", "ours", {"notes": 1})


def test_a_runaway_agent_is_stopped_at_every_door_and_the_owner_is_not(waggle):
    shell = {"path": str(waggle.project), "env": waggle.env | {"CLAUDECODE": "1"}}
    agent = {"Authorization": f"Bearer {waggle.api.post('/api/auth/agents', json=shell).json()['token']}"}
    origin = {"tool": "claude-code", "env": waggle.env, "folder": str(waggle.project)}
    here, discovery = {"workspaceId": waggle.workspace_id}, {"type": "broadcast", "subtype": "discovery", "content": {}}
    task = {"task": "Why?"}
    floods = {
        "/api/waggle-dance/signals": {"signals": [discovery] * 1000},
        "/api/waggle-dance/signal": discovery,
        "/api/waggle/signals": {"type": "note", "content": "Again"},
        "/api/memory/frames": here | {"frames": [{"content": "Again"}] * 500},
        "/api/route-proposals": here | {"prompt": " "},
    }

    def is_stopped(path, body, sign="try again in", **options):
        return any(sign in waggle.api.post(path, json=body, **options).text for _ in range(400))

    for path, body in floods.items():
        assert is_stopped(path, body, headers=agent), path
        assert waggle.api.post(path, json=body).status_code != 429
    delegation = {"type": "request", "subtype": "task_delegation", "content": task}
    assert is_stopped("/api/waggle-dance/signal", delegation, "300 proposals", headers=agent)
    for tool, arguments in {
        "remember": {"text": "Again"},
        "emit_signal": {"content": "a"},
        "propose_task": task,
    }.items():
        assert is_stopped("/mcp", tool_call(1, tool, **arguments) | {"origin": origin}), tool
    assert not waggle.post("/mcp", **tool_call(1, "recall", query="again"), origin=origin)["result"]["isError"]
