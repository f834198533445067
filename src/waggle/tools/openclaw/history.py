"""Each OpenClaw agent's database or transcripts, and the memory files in its workspace."""

import re
import sqlite3
from collections.abc import Iterator
from compression import zstd
from contextlib import suppress
from functools import partial
from pathlib import Path

from waggle.executor import Env
from waggle.tools.config_files import BadConfig, subtable, tables, text_at
from waggle.tools.environment import home
from waggle.tools.history import Conversation, Database, History, MemoryFile, record_in
from waggle.tools.openclaw import config
from waggle.tools.openclaw.dialect import DIALECT
from waggle.tools.openclaw.hook_setup import config_path
from waggle.tools.openclaw.transcripts import parse_line
from waggle.tools.plugin_history import model_address
from waggle.tools.routes import Address
from waggle.tools.transcripts import MAX_LINE_BYTES, Session, Turn

_NOT_PERSONAL = re.compile(r":(subagent|cron|hook|group|channel):")
"""In a session's key. The plugin leaves the same sessions alone."""


def _conversations(db: sqlite3.Connection, _: Path) -> Iterator[Conversation]:
    for session_id, key, *version in db.execute(
        "SELECT session_id, session_key, updated_at,"
        " (SELECT max(seq) FROM transcript_events WHERE session_id = session_windows.session_id)"
        " FROM session_windows ORDER BY created_at"
    ):
        if isinstance(key, str) and not _NOT_PERSONAL.search(key):
            yield Conversation(session_id, str(version), partial(_turns, db, Session(session_id)))


def _turns(db: sqlite3.Connection, session: Session) -> Iterator[Turn | None]:
    for row in db.execute("SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq", (session.id,)):
        event = row["event_json"].encode() if isinstance(row["event_json"], str) else _unpacked(row["event_zstd"])
        if turn := parse_line(event, session):
            yield turn
        elif record_in(event) is None:
            yield None


def _unpacked(data: object) -> bytes:
    """No JSON if it is damaged, or longer than a line may be."""
    try:
        return zstd.ZstdDecompressor().decompress(data, MAX_LINE_BYTES) if isinstance(data, bytes) else b""
    except zstd.ZstdError:
        return b""


def _state(env: Env) -> Path:
    return config_path({name: value for name, value in env.items() if name != "OPENCLAW_CONFIG_PATH"}).parent


def _workspaces(env: Env) -> set[Path]:
    folders = set(_state(env).glob("workspace*/"))
    with suppress(BadConfig):
        agents = subtable(config.load(env), "agents")
        for agent in tables(
            [agents.get("defaults"), *tables(agents.get("list")), *subtable(agents, "entries").values()]
        ):
            if folder := text_at(agent, "workspace"):
                folders.add(home(env) / folder.removeprefix("~/"))
    return folders


class OpenClawHistory(History):
    database = Database(frozenset({"session_windows", "transcript_events"}), _conversations)

    def databases(self, env: Env) -> Iterator[Path]:
        return _state(env).glob("agents/*/agent/openclaw-agent.sqlite")

    def transcripts(self, env: Env) -> Iterator[Path]:
        for folder in _state(env).glob("agents/*/sessions/"):
            keys = {}
            with suppress(OSError):
                keys = record_in((folder / "sessions.json").read_bytes()) or {}
            shared = {text_at(subtable(keys, key), "sessionId") for key in keys if _NOT_PERSONAL.search(key)}
            # A further dot marks a checkpoint or a trajectory, which repeat a transcript.
            yield from (path for path in folder.glob("*.jsonl") if "." not in path.stem and path.stem not in shared)

    def memory_files(self, env: Env) -> Iterator[MemoryFile]:
        for folder in _workspaces(env):
            yield from (MemoryFile(path, folder) for path in (folder / "MEMORY.md", *folder.glob("memory/*.md")))

    def address(self, route: str, project: Path | None, env: Env) -> Address:
        return model_address(DIALECT, route, config.load(env), env)


HISTORY = OpenClawHistory()
