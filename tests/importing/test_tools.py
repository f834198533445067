"""Each tool's own store: as the real tool writes it, or for Cursor as others describe it."""

import json
import shutil
import sqlite3
import subprocess
import uuid
from contextlib import closing

import pytest

from support.histories import as_lines, by_project, contents, frames, imports, write
from support.model_server import Say
from support.vendors import SLOW_TOOLS_ON_REQUEST, TOOL_INSTALLERS
from waggle.tools.history import slug

QUESTION = "How are the invoices numbered here?"
ANSWER = "Each country has its own invoice sequence. " * 2000 + "That is all."  # Long, so that OpenClaw compresses it.
HEADLESS = {
    "claude-code": ["claude", "-p"],
    "codex": ["codex", "exec"],
    "hermes": ["hermes", "chat", "-Q", "-q"],
    "openclaw": ["openclaw", "agent", "--local", "--session-id", str(uuid.uuid4()), "-m"],
    "opencode": ["opencode", "run"],
}


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".waggle" not in path.parts)
    return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in files}


@pytest.mark.real
@pytest.mark.parametrize("tool_id", SLOW_TOOLS_ON_REQUEST)
def test_the_real_tools_history_is_what_its_hooks_captured(waggle, model, tool_id):
    waggle.env |= TOOL_INSTALLERS[tool_id](waggle.home, waggle.bin, model)
    waggle("hooks", "install", tool_id, "--yes")
    waggle.remember("Invoices are numbered per country.", "--kind", "constraint")
    model.play(Say(ANSWER))
    command = [*HEADLESS[tool_id], QUESTION]
    subprocess.run(command, cwd=waggle.project, env=waggle.env, stdin=subprocess.DEVNULL, check=True)

    def excerpts():
        return [each | {"id": "", "createdAt": ""} for each in frames(waggle, "--all") if each["kind"] == "excerpt"]

    captured, before = excerpts(), snapshot(waggle.home)
    assert [frame["content"] for frame in captured] == [QUESTION, ANSWER]
    assert imports(waggle) == (0, {"known": 2})
    assert snapshot(waggle.home) == before

    waggle.kill_sidecar()
    for path in waggle.waggle_home.glob("waggle.db*"):
        path.unlink()
    assert imports(waggle) == (2, {})
    assert imports(waggle) == (0, {})
    assert [each | {"workspaceId": ""} for each in excerpts()] == [each | {"workspaceId": ""} for each in captured]


def key_values(path, table, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(path, isolation_level=None)
    db.executescript(f"PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS {table} (key TEXT UNIQUE, value BLOB)")
    rows = [(key, value if isinstance(value, str) else json.dumps(value)) for key, value in values.items()]
    db.executemany(f"INSERT OR REPLACE INTO {table} VALUES (?, ?)", rows)
    return db


def composer(name, *texts, **fields):
    headers = [{"bubbleId": f"b{9 - number}"} for number in range(len(texts))]
    about = {"createdAt": 1_780_000_000_000, "fullConversationHeadersOnly": headers, **fields}
    bubbles = {f"bubbleId:{name}:b{9 - n}": {"type": 1 + n % 2, "text": text} for n, text in enumerate(texts)}
    return {f"composerData:{name}": about, **bubbles}


def test_cursors_database_is_read_while_it_is_open_and_left_as_it_is(waggle):
    top, other = waggle.home / ".config/Cursor/User", waggle.repository("an other")
    write(top / "workspaceStorage/w1/workspace.json", json.dumps({"folder": other.as_uri()}))
    listed = {"composer.composerData": {"allComposers": [{"composerId": "old"}]}}
    key_values(top / "workspaceStorage/w1/state.vscdb", "ItemTable", listed).close()
    here = {"workspaceIdentifier": {"uri": {"fsPath": str(waggle.project)}}}
    values = composer("old", "there") | composer("new", "ask", "answer", "lost", **here) | composer("loose", "nowhere")
    values |= composer("sub", "errand", isSubagent=True, **here) | {"bubbleId:new:b7": "{broken"}

    with closing(key_values(path := top / "globalStorage/state.vscdb", "cursorDiskKV", values)):
        before = snapshot(top)
        assert imports(waggle) == (4, {"damaged": 1})
        assert snapshot(top) == before
        assert by_project(waggle) == {
            str(other): ["there"],
            str(waggle.project): ["answer", "ask"],
            str(waggle.home): ["nowhere"],
        }

        key_values(path, "cursorDiskKV", composer("old", "there", "and back")).close()
        copy = shutil.copytree(top, waggle.root / "copy", ignore=shutil.ignore_patterns("*-shm"))
    before = snapshot(copy)
    assert imports(waggle, copy / "globalStorage/state.vscdb") == (1, {"known": 4, "damaged": 1})
    assert snapshot(copy) == before
    assert imports(waggle) == (0, {"known": 2})


def test_cursors_transcripts_find_their_project_by_the_folders_name(waggle):
    said = {
        "user": "<timestamp>Monday</timestamp>\n<user_query>\nask\n</user_query>",
        "assistant": "answer\n\n[REDACTED]",
    }
    rows = [{"role": role, "message": {"content": [{"type": "text", "text": text}]}} for role, text in said.items()]
    folder = waggle.home / ".cursor/projects" / slug(waggle.project) / "agent-transcripts/c1"
    for path in (folder / "c1.jsonl", folder / "subagents/c2.jsonl"):
        write(path, as_lines([*rows, {"type": "turn_ended"}]))

    assert imports(waggle) == (2, {})
    assert [(each["content"], each["sessionId"], each["destination"]) for each in frames(waggle)] == [
        ("ask", "c1", "cursor"),
        ("answer", "c1", "cursor"),
    ]


def test_openclaws_older_transcripts_leave_out_groups_and_heartbeats(waggle):
    folder = waggle.home / ".openclaw/agents/main/sessions"
    write(folder / "sessions.json", json.dumps({"agent:main:discord:group:1": {"sessionId": "shared"}}))
    said = [("user", "[Mon 2026-03-02 09:00 UTC] ask"), ("assistant", "answer"), ("assistant", "HEARTBEAT_OK")]
    for name in ("own", "shared"):
        rows = [{"type": "session", "id": name, "cwd": str(waggle.project)}]
        rows += [{"type": "message", "message": {"role": role, "content": text}} for role, text in said]
        write(folder / f"{name}.jsonl", as_lines(row | {"timestamp": "2026-03-02T09:00:00Z"} for row in rows))

    assert imports(waggle) == (2, {})
    assert contents(waggle) == ["ask", "answer"]
