"""opencode's database, and its instructions for all projects."""

import sqlite3
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from waggle.executor import Env
from waggle.tools.config_files import subtable, text_at
from waggle.tools.environment import home
from waggle.tools.history import Conversation, Database, History, MemoryFile, instant, record_in
from waggle.tools.opencode import config
from waggle.tools.opencode.dialect import DIALECT
from waggle.tools.plugin_history import as_typed, model_address
from waggle.tools.routes import Address
from waggle.tools.transcripts import Session, Turn


def _conversations(db: sqlite3.Connection, _: Path) -> Iterator[Conversation]:
    for session_id, folder, *version in db.execute(
        "SELECT id, directory, (SELECT max(time_updated) FROM message WHERE session_id = session.id),"
        " (SELECT count(*) FROM part WHERE session_id = session.id)"
        " FROM session WHERE parent_id IS NULL ORDER BY time_created"
    ):
        yield Conversation(session_id, str(version), partial(_turns, db, Session(session_id, folder or "")))


def _turns(db: sqlite3.Connection, session: Session) -> Iterator[Turn | None]:
    for message_id, at, data in db.execute(
        "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY time_created, id", (session.id,)
    ):
        if (message := record_in(data)) is None:
            yield None
            continue
        model = subtable(message, "model") or message
        session.route = f"{model['providerID']}/{model.get('modelID')}" if "providerID" in model else ""
        match message:
            case {"role": "user"}:
                turn = session.turn("user", as_typed(DIALECT, _text(db, message_id)), instant(at, 1000))
            case {"role": "assistant", "time": {"completed": _}} if not (
                message.get("summary") or message.get("error")
            ):
                turn = session.turn("assistant", _text(db, message_id), instant(at, 1000))
            case _:
                continue
        if turn:
            yield turn


def _text(db: sqlite3.Connection, message_id: str) -> str:
    rows = db.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", (message_id,))
    parts = filter(None, (record_in(data) for (data,) in rows))
    said = (text_at(part, "text") for part in parts if part.get("type") == "text" and not part.get("synthetic"))
    return "\n".join(filter(None, said))


class OpencodeHistory(History):
    database = Database(frozenset({"session", "message", "part"}), _conversations)

    def databases(self, env: Env) -> Iterator[Path]:
        """Each release channel has its own."""
        return Path(env.get("XDG_DATA_HOME") or home(env) / ".local/share").glob("opencode/opencode*.db")

    def memory_files(self, env: Env) -> list[MemoryFile]:
        return [MemoryFile(config.config_dir(env) / "AGENTS.md", personal=True)]

    def address(self, route: str, project: Path | None, env: Env) -> Address:
        return model_address(DIALECT, route, config.load(env), env)


HISTORY = OpencodeHistory()
