"""The editor's `state.vscdb` and the agent's transcripts, by what others report of them.

The database holds the user's login too, so only the keys of conversations are ever asked for.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from waggle.executor import Env
from waggle.tools.config_files import Table, subtable, tables, text_at
from waggle.tools.cursor.dialect import DIALECT
from waggle.tools.environment import home
from waggle.tools.history import Conversation, Database, History, instant, read_only, record_in, table_names
from waggle.tools.routes import Address
from waggle.tools.transcripts import Role, Session, Turn

_ROLES: dict[str, Role] = {"1": "user", "2": "assistant"}


def _conversations(db: sqlite3.Connection, path: Path) -> Iterator[Conversation]:
    windows = path.parent.parent / "workspaceStorage"
    headers = {str(header.get("composerId")): header for header in _headers(db, windows)}
    for key, value in db.execute("SELECT key, value FROM cursorDiskKV WHERE key GLOB 'composerData:*'"):
        composer_id = key.partition(":")[2]
        composer = headers.get(composer_id, {}) | (record_in(value) or {})
        if not (composer.get("isSubagent") or composer.get("subagentInfo")):
            session = Session(composer_id, _project(composer, windows), at=instant(composer.get("createdAt"), 1000))
            version = f"{composer.get('lastUpdatedAt')} {len(value) if isinstance(value, str | bytes) else 0}"
            yield Conversation(composer_id, version, partial(_turns, db, session, composer))


def _headers(db: sqlite3.Connection, windows: Path) -> Iterator[Table]:
    """What ties conversations to windows. It has moved from each window's database to a key, and then to a table."""
    for path in windows.glob("*/state.vscdb"):
        with suppress(OSError, sqlite3.Error), read_only(path) as window:
            yield from (each | {"workspaceId": path.parent.name} for each in _listed(window, "composer.composerData"))
    with suppress(sqlite3.Error):
        yield from _listed(db, "composer.composerHeaders")
    if "composerHeaders" in table_names(db):
        yield from map(dict, db.execute("SELECT * FROM composerHeaders"))


def _listed(db: sqlite3.Connection, key: str) -> list[Table]:
    row = db.execute("SELECT value FROM ItemTable WHERE key = ?", (key,)).fetchone()
    return tables((record_in(row and row[0]) or {}).get("allComposers"))


def _project(composer: Table, windows: Path) -> str:
    identifier = subtable(composer, "workspaceIdentifier")
    if folder := text_at(subtable(identifier, "uri"), "fsPath"):
        return folder
    if window := text_at(composer, "workspaceId") or text_at(identifier, "id"):
        with suppress(OSError, ValueError):
            uri = text_at(record_in((windows / window / "workspace.json").read_bytes()) or {}, "folder") or ""
            # A remote or multi-root window has no one folder here, so its own keeps it apart from the others.
            return unquote(uri.removeprefix("file://")) if uri.startswith("file:///") else str(windows / window)
    return ""


def _turns(db: sqlite3.Connection, session: Session, composer: Table) -> Iterator[Turn | None]:
    for bubble in tables(composer.get("conversation")) or _bubbles(db, session.id, composer):
        if bubble is None:
            yield None
            continue
        session.cwd = session.cwd or text_at(bubble, "workspaceProjectDir") or ""
        text = text_at(bubble, "text") or text_at(bubble, "rawText") or ""
        at = instant(bubble.get("createdAt") or bubble.get("timestamp"), 1000)
        if (role := _ROLES.get(str(bubble.get("type")))) and (turn := session.turn(role, text, at)):
            yield turn


def _bubbles(db: sqlite3.Connection, composer_id: str, composer: Table) -> Iterator[Table | None]:
    prefix = f"bubbleId:{composer_id}:"
    keys = [f"{prefix}{header.get('bubbleId')}" for header in tables(composer.get("fullConversationHeadersOnly"))]
    stored = db.execute("SELECT key FROM cursorDiskKV WHERE key BETWEEN ? AND ? ORDER BY rowid", (prefix, f"{prefix}~"))
    for key in keys or [key for (key,) in stored]:
        for (value,) in db.execute("SELECT value FROM cursorDiskKV WHERE key = ? AND value IS NOT NULL", (key,)):
            yield record_in(value)


class CursorHistory(History):
    database = Database(frozenset({"cursorDiskKV"}), _conversations)

    def databases(self, env: Env) -> list[Path]:
        tops = (Path(env.get("XDG_CONFIG_HOME") or home(env) / ".config"), home(env) / "Library/Application Support")
        return [top / "Cursor/User/globalStorage/state.vscdb" for top in tops]

    def transcripts(self, env: Env) -> Iterator[Path]:
        top = Path(env.get("CURSOR_CONFIG_DIR") or home(env) / ".cursor")
        for pattern in ("*.jsonl", "*/*.jsonl"):
            yield from top.glob(f"projects/*/agent-transcripts/{pattern}")

    def address(self, route: str, project: Path | None, env: Env) -> Address:
        return DIALECT.address({}, env)


HISTORY = CursorHistory()
