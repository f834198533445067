"""Hermes's `state.db` and memories, in its home and in each of its profiles."""

import json
import sqlite3
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from waggle.executor import Env
from waggle.tools.config_files import Table, text_at
from waggle.tools.hermes.config import hermes_home
from waggle.tools.hermes.dialect import DIALECT
from waggle.tools.history import Conversation, Database, History, MemoryFile, instant
from waggle.tools.routes import Address
from waggle.tools.transcripts import Session, Turn

_PARTS = "\0json:"
"""Starts a message that is a list of parts."""


def _conversations(db: sqlite3.Connection, _: Path) -> Iterator[Conversation]:
    listed = db.execute(
        "SELECT *, (SELECT count(*) || ' ' || max(id) FROM messages WHERE session_id = sessions.id) AS turns"
        " FROM sessions ORDER BY started_at"
    )
    for row in map(dict, listed):
        if row.get("chat_type") in (None, "dm"):  # In a group, the user's role speaks for everyone.
            yield Conversation(str(row["id"]), str(row["turns"]), partial(_turns, db, row))


def _turns(db: sqlite3.Connection, about: Table) -> Iterator[Turn | None]:
    route = json.dumps({"base_url": text_at(about, "billing_base_url"), "model": text_at(about, "model")})
    session = Session(str(about["id"]), text_at(about, "cwd") or "", route=route, at=instant(about["started_at"]))
    exchange: Table = {"platform": about["source"]}
    for role, content, at in db.execute(
        "SELECT role, content, timestamp FROM messages WHERE session_id = ? AND role IN ('user', 'assistant')"
        " ORDER BY id",
        (about["id"],),
    ):
        if isinstance(content, str) and content.startswith(_PARTS):
            try:
                content = json.loads(content.removeprefix(_PARTS))
            except ValueError, RecursionError:
                yield None
                continue
        # Put to the dialect as a hook's event, so that both keep the same words.
        name, field = ("pre_llm_call", "user_message") if role == "user" else ("post_llm_call", "assistant_response")
        exchange[field] = content
        event = DIALECT.parse({"hook_event_name": name, "session_id": session.id, "extra": exchange}, {})
        if event and (turn := session.turn(role, event.text, instant(at))):
            yield turn


def _homes(env: Env) -> list[Path]:
    return [hermes_home(env), *hermes_home(env).glob("profiles/*/")]


class HermesHistory(History):
    database = Database(frozenset({"sessions", "messages", "schema_version"}), _conversations)

    def databases(self, env: Env) -> list[Path]:
        return [folder / "state.db" for folder in _homes(env)]

    def memory_files(self, env: Env) -> list[MemoryFile]:
        return [MemoryFile(path, personal=True) for folder in _homes(env) for path in folder.glob("memories/*.md")]

    def address(self, route: str, project: Path | None, env: Env) -> Address:
        return DIALECT.address({"extra": json.loads(route)}, env)


HISTORY = HermesHistory()
