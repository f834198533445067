"""Reads sources into batches of redacted rows. This runs in the worker, which never opens the store."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from compression import zstd
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache
from itertools import groupby
from pathlib import Path
from stat import S_ISREG

import msgspec

from waggle.dispatch.importing.batches import (
    MAX_CHARS,
    MAX_ROWS,
    Batch,
    Bookmark,
    Outline,
    Part,
    Passages,
    Problem,
    Reached,
    Read,
    Restored,
    Source,
    Turns,
)
from waggle.dispatch.importing.drafts import document_prefix, excerpt, passage_notes, restored
from waggle.dispatch.importing.files import Lines, OverExpansion, stamp_of
from waggle.errors import BadInput, WaggleError
from waggle.executor import UNKNOWN
from waggle.memory.exporting import format_of, read_back
from waggle.memory.shelf import prepare
from waggle.scan.secrets import Redactor
from waggle.store import to_micros
from waggle.tools import find_tool
from waggle.tools.history import read_only
from waggle.tools.transcripts import Session, Turn, decode

MAX_PARTS = 250
MAX_DOCUMENT_BYTES = 10 * 2**20
MAX_QUIET_BYTES = 32 * 2**20
"""After this much without a turn, progress is saved all the same."""


class _Record(msgspec.Struct):
    """Any JSON object."""


_RECORDS = msgspec.json.Decoder(_Record)


@dataclass
class _Thread:
    """What the earlier turns of a session mean for the next."""

    began_at: int | None = None
    exchange: list[str] = field(default_factory=list)


class Reader:
    def __init__(self, job: Read, redactor: Redactor, send: Callable[[Batch], None]) -> None:
        self._job = job
        self._redactor = redactor
        self._send = send
        self._destination = cache(self._find_destination)
        self._batch = Batch()
        self._rows = self._chars = self._earlier_bytes = 0

    def read(self) -> None:
        for number, source in enumerate(self._job.sources):
            try:
                self._read_source(number, source)
            except ConnectionError:
                raise
            except Exception as error:  # One file, whatever is in it, must not cost the others.
                self._add(Problem(number, _cause(error)))
            self._earlier_bytes += source.size
            self._advance(0)
        self._batch.is_last = True
        self._flush()

    def _read_source(self, number: int, source: Source) -> None:
        stamp = stamp_of(source.path)
        match source.form:
            case "transcript":
                reached = self._transcript(number, source, stamp)
            case "database":
                reached = self._database(number, source)
            case "document":
                reached = self._document(number, source)
            case "export":
                reached = self._export(number, source)
        self._add(Reached(number, msgspec.structs.replace(reached, stamp=stamp, is_finished=True)))

    def _transcript(self, number: int, source: Source, stamp: str) -> Bookmark:
        transcripts = find_tool(str(source.tool)).transcripts
        assert transcripts
        session, thread, turns, chars = transcripts.begin(source.path), _Thread(), list[Turn](), 0

        def save(offset: int) -> Bookmark:
            self._turns(number, source, turns, thread)
            turns.clear()
            state = msgspec.json.encode(replace(session, at=None)).decode()
            if self._redactor.suspects([state]):
                return Bookmark()
            fingerprint = lines.fingerprint(offset)
            return Bookmark(stamp, False, offset, fingerprint, state, thread.began_at, thread.exchange)

        with closing(Lines(source.path)) as lines:
            if (old := source.bookmark) and _continues(old, lines, stamp, source.path):
                lines.seek(old.offset)
                session = replace(msgspec.json.decode(old.session, type=Session), at=session.at)
                thread = _Thread(old.began_at, old.exchange)
            offset = saved = lines.offset
            try:
                for line in lines:
                    if turn := transcripts.parse_line(line, session):
                        turns.append(turn)
                        chars += len(turn.text)
                    elif not line.isspace() and decode(_RECORDS, line) is None:
                        if not line.endswith(b"\n"):
                            break  # It is still being written.
                        self._batch.damaged += 1
                    offset = lines.offset
                    if len(turns) >= MAX_ROWS or chars >= MAX_CHARS or offset - saved > MAX_QUIET_BYTES:
                        self._add(Reached(number, save(offset)))
                        self._advance(lines.read_bytes)
                        self._flush()
                        chars, saved = 0, offset
            except (EOFError, zstd.ZstdError, OverExpansion) as error:
                self._add(Problem(number, _cause(error)))
            return save(offset)

    def _database(self, number: int, source: Source) -> Bookmark:
        history = find_tool(str(source.tool)).history
        assert history and history.database
        known, versions = (source.bookmark or Bookmark()).versions, {}
        with read_only(source.path) as db:
            for conversation in history.database.conversations(db, source.path):
                versions[conversation.id] = conversation.version
                if known.get(conversation.id) != conversation.version:
                    thread = _Thread()
                    for turns in _chunks(self._sound(conversation.turns()), lambda turn: turn.text):
                        self._turns(number, source, turns, thread)
        return Bookmark(versions=versions)

    def _document(self, number: int, source: Source) -> Bookmark:
        path, text, saved_at = source.path, "", None
        # A memory file that is gone has no passages. `is_file` would say that of one that is only out of reach.
        with suppress(FileNotFoundError, NotADirectoryError):
            if S_ISREG((status := path.stat()).st_mode):
                if status.st_size > MAX_DOCUMENT_BYTES:
                    raise BadInput(f"it is over {MAX_DOCUMENT_BYTES >> 20} MB; split it")
                text, saved_at = path.read_text(encoding="utf-8-sig"), datetime.fromtimestamp(status.st_mtime, UTC)
        # Redacted whole, because a private key can span more than one passage.
        document, name = (self._redactor.redact(each, keep_lines=True) for each in (text, self._name(path)))
        drafts = passage_notes(document, name, source, saved_at)
        self._add(Outline(number, document_prefix(source), [str(draft.external_id) for draft in drafts]))
        for chunk in _chunks(drafts, lambda draft: draft.content):
            self._add(Passages(number, prepare(chunk, self._redactor)))
        return Bookmark(memory_of=source.tool)

    def _export(self, number: int, source: Source) -> Bookmark:
        with closing(Lines(source.path)) as lines:
            form = format_of(lines) or "jsonl"
            lines.seek(0)
            for home, group in groupby(self._sound(read_back(lines, form)), lambda frame: frame.workspace):
                for frames in _chunks(group, lambda frame: frame.content):
                    rows = prepare([restored(frame, self._redactor) for frame in frames], self._redactor)
                    ids, successors = [frame.id for frame in frames], [frame.superseded_by for frame in frames]
                    root, named = (str(home.root), home.id) if home else (None, None)
                    self._advance(lines.read_bytes)
                    self._add(Restored(number, root, named, rows, ids, successors))
        return Bookmark()

    def _turns(self, number: int, source: Source, turns: Sequence[Turn], thread: _Thread) -> None:
        tool = str(source.tool)
        for (_, folder), stretch in groupby(_routed(turns), lambda turn: (turn.session_id, turn.cwd)):
            drafts = (
                excerpt(turn, tool, self._destination(tool, turn.route, folder), self._redactor) for turn in stretch
            )
            if not (rows := prepare(list(filter(None, drafts)), self._redactor)):
                continue
            exchanges = []
            for row in rows:
                exchanges.append(" ".join(thread.exchange))
                thread.exchange = [*(thread.exchange[:1] if row.origin == "agent" else ()), str(row.external_id)]
            thread.began_at = thread.began_at or to_micros(turns[0].at)
            self._add(Turns(number, folder and str(folder), thread.began_at, rows, exchanges))

    def _find_destination(self, tool_id: str, route: str, folder: Path | None) -> str:
        history, names = find_tool(tool_id).history, self._job.destinations
        if history and names is not None:
            with suppress(WaggleError, OSError):
                return history.address(route, folder, self._job.env).named(tool_id, names)
        return UNKNOWN

    def _name(self, path: Path) -> str:
        top = Path(self._job.env.get("HOME") or "/nowhere")
        return str("~" / path.relative_to(top) if path.is_relative_to(top) else path)

    def _sound[Item](self, records: Iterable[Item | None]) -> Iterator[Item]:
        for record in records:
            if record is None:
                self._batch.damaged += 1
            else:
                yield record

    def _add(self, part: Part) -> None:
        if isinstance(part, Turns | Passages | Restored):
            chars = sum(len(row.content) for row in part.rows)
            if self._rows and (self._rows + len(part.rows) > MAX_ROWS or self._chars + chars > MAX_CHARS):
                self._flush()
            self._rows, self._chars = self._rows + len(part.rows), self._chars + chars
        self._batch.parts.append(part)

    def _advance(self, read_bytes: int) -> None:
        self._batch.read_bytes = self._earlier_bytes + read_bytes
        if len(self._batch.parts) >= MAX_PARTS:
            self._flush()

    def _flush(self) -> None:
        self._send(self._batch)
        self._batch, self._rows, self._chars = Batch(read_bytes=self._batch.read_bytes), 0, 0


def _continues(old: Bookmark, lines: Lines, stamp: str, path: Path) -> bool:
    """Whether the file is the one that `old` marks, with nothing changed but for what was appended."""
    if not old.session or old.stamp == stamp:
        return bool(old.session)
    has_grown = not lines.is_compressed and path.stat().st_size > old.offset
    return has_grown and lines.fingerprint(old.offset) == old.fingerprint


def _routed(turns: Sequence[Turn]) -> Iterator[Turn]:
    """A prompt went wherever its answer came from, which some tools record only with the answer."""
    for turn, following in zip(turns, [*turns[1:], None], strict=False):
        if following and turn.route != following.route and (turn.role, following.role) == ("user", "assistant"):
            turn = replace(turn, route=following.route)
        yield turn


def _chunks[Item](items: Iterable[Item], text: Callable[[Item], str]) -> Iterator[list[Item]]:
    chunk, chars = [], 0
    for item in items:
        chunk.append(item)
        chars += len(text(item))
        if len(chunk) >= MAX_ROWS or chars >= MAX_CHARS:
            yield chunk
            chunk, chars = [], 0
    if chunk:
        yield chunk


def _cause(error: Exception) -> str:
    """Never in the file's own words, which may hold a secret."""
    match error:
        case BadInput():
            return str(error)
        case UnicodeError():
            return "it is not UTF-8 text; save it as UTF-8"
        case EOFError() | zstd.ZstdError():
            return "its compressed data is damaged or cut short; what came before that was read"
        case OSError():
            return f"it cannot be read ({error.strerror})"
        case sqlite3.Error():
            return "its database is busy, damaged or of an unknown version; close the tool and try again"
    return f"it is not in the expected form ({type(error).__name__})"
