"""Finds the files to import, and tells by its content what each one is."""

import codecs
import os
import sqlite3
from collections.abc import Iterator
from compression import zstd
from contextlib import closing, suppress
from itertools import islice, takewhile
from pathlib import Path

from waggle.dispatch.importing.batches import Form, Source
from waggle.dispatch.importing.files import Lines, OverExpansion
from waggle.errors import BadInput
from waggle.executor import Env
from waggle.memory.exporting import format_of
from waggle.tools import find_tool, load_tools
from waggle.tools.environment import home
from waggle.tools.history import read_only, record_in, table_names

MAX_SAMPLE_LINES = 2000
MAX_SAMPLE_BYTES = 64 * 2**20

_DOCUMENTS = (".md", ".markdown", ".mdx", ".mdc", ".txt", ".text", ".rst", ".adoc")
_ARCHIVES = (".jsonl", ".ndjson", ".zst", ".db", ".sqlite", ".vscdb")
_NOT_ENTERED = (".git", "node_modules", "site-packages")
_SQLITE = b"SQLite format 3\0"


def tools_files(env: Env) -> Iterator[Source]:
    """What names no project goes to the workspace of the home folder. Databases lead, as their times are exact."""
    top = os.fsencode(home(env))
    for tool in load_tools().values():
        if history := tool.history:
            yield from (Source(_raw(path), "database", tool.id, top) for path in sorted(history.databases(env)))
            yield from (Source(_raw(path), "transcript", tool.id, top) for path in sorted(history.transcripts(env)))
            for file in history.memory_files(env):
                project = os.fsencode(file.project) if file.project else top
                yield Source(_raw(file.path), "document", tool.id, project, personal=file.personal)


def files_at(path: Path, workspace_id: str, env: Env) -> list[Source]:
    """What the user named. Whatever in it names no project goes to `workspace_id`."""
    path = path.resolve()
    if not os.path.isdir(path) and not os.path.isfile(path):
        raise BadInput(f"There is no file or folder at {_shown(path)}; check the path.")
    known = {each.raw_path: each for each in tools_files(env) if each.path.is_relative_to(path) and each.path.exists()}
    if path.is_file():
        return list(known.values()) or [_recognise(path, workspace_id, env)]
    # The rest of a tool's own folder, such as plans and the output of commands, is of every project at once.
    has_history = any(each.form != "document" for each in known.values())
    return [*known.values(), *_walk(path, workspace_id, None, known, env, documents=not has_history)]


def _walk(
    folder: Path, workspace_id: str, project: Path | None, known: dict[bytes, Source], env: Env, *, documents: bool
) -> Iterator[Source]:
    """`project` is set inside another project's folder: a repository, or a copy of what a tool keeps for it."""
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        return
    found = []
    for path in entries:
        is_document = documents and path.suffix.lower() in _DOCUMENTS and not path.name.startswith(".")
        if (is_document or path.suffix.lower() in _ARCHIVES) and os.path.isfile(path) and _raw(path) not in known:
            with suppress(BadInput):
                found.append(_recognise(path, "" if project else workspace_id, env, project))
    yield from (each for each in found if each.form != "document" or each.path.suffix.lower() in _DOCUMENTS)
    project = next(filter(None, map(_project_of, found)), project)
    for path in entries:
        if os.path.isdir(path) and not path.is_symlink() and path.name not in _NOT_ENTERED:
            inner = path if os.path.exists(path / ".git") else project
            yield from _walk(path, workspace_id, inner, known, env, documents=documents and path.name[0] != ".")


def _project_of(source: Source) -> Path | None:
    transcripts = find_tool(source.tool).transcripts if source.tool and source.form == "transcript" else None
    turn = next(transcripts.turns(source.path), None) if transcripts else None
    return turn.cwd if turn else None


def _recognise(path: Path, workspace_id: str, env: Env, project: Path | None = None) -> Source:
    try:
        form, tool_id = _form(path)
    except OSError as error:
        raise BadInput(f"Cannot read {_shown(path)} ({error.strerror}); check its permissions.") from None
    except OverExpansion as error:
        raise BadInput(f"Cannot import {_shown(path)}: {error}.") from None
    except sqlite3.Error, zstd.ZstdError, EOFError:
        raise BadInput(f"{_shown(path)} is damaged or in use; close its program, or restore it.") from None
    if form is None:
        raise BadInput(
            f"{_shown(path)} is not a known tool's conversation, a Waggle export or UTF-8 text; give one of those."
        )
    owner = "" if form == "database" else workspace_id  # A database holds the conversations of every project.
    return Source(_raw(path), form, tool_id, os.fsencode(project or home(env)), owner)


def _form(path: Path) -> tuple[Form | None, str | None]:
    with path.open("rb") as file:
        start = file.read(8192)
    if start.startswith(_SQLITE):
        with read_only(path) as db:
            names = table_names(db)
        owners = (
            t.id
            for t in load_tools().values()
            if t.history and t.history.database and t.history.database.tables <= names
        )
        return ("database", tool_id) if (tool_id := next(owners, None)) else (None, None)
    if format_of(_sample(path)):
        return "export", None
    first = start.removeprefix(codecs.BOM_UTF8).lstrip()
    is_text = b"\0" not in start
    is_wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # Reading it will name the cause.
    if (is_text or is_wide) and path.suffix.lower() in _DOCUMENTS and not first.startswith(b'{"'):
        return "document", None  # It may quote a transcript.
    if tool_id := _speaker(path):
        return "transcript", tool_id
    # An export that was reformatted would lose its sensitivities if it were read as text.
    is_data = (
        path.suffix.lower() in _ARCHIVES or b'"waggleExport"' in start or any(map(record_in, islice(_sample(path), 1)))
    )
    return "document" if not first or (is_text and not is_data) else None, None


def _speaker(path: Path) -> str | None:
    """The tool that finds a turn in the file, or failing that a session."""
    parsers = [(t.id, t.transcripts, t.transcripts.begin(path)) for t in load_tools().values() if t.transcripts]
    unnamed = {tool_id for tool_id, _, session in parsers if not session.id}
    for line in _sample(path):
        for tool_id, transcripts, session in parsers:
            if transcripts.parse_line(line, session) or (session.id and tool_id in unnamed):
                return tool_id
    return None


def _sample(path: Path) -> Iterator[bytes]:
    with closing(Lines(path)) as lines:
        yield from takewhile(lambda _: lines.offset < MAX_SAMPLE_BYTES, islice(lines, MAX_SAMPLE_LINES))


def _raw(path: Path) -> bytes:
    return os.fsencode(path.resolve())


def _shown(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")
