"""What Codex records in a thread's rollout file and leaves out of its output."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from waggle.executor import Usage
from waggle.tools.config_files import Table, stamp, subtable
from waggle.tools.reading import moment, parse_record, tokens

_TAIL_BYTES = 32_768


@dataclass
class Rollout:
    model: str | None = None
    usage: Usage | None = None
    resets_at: datetime | None = None


@dataclass(frozen=True)
class TurnFailure:
    error: Table
    at: datetime | None
    resets_at: datetime | None


@dataclass
class _Bookmark:
    offset: int = 0
    provider: str | None = None


def usage_of(counts: Table) -> Usage:
    return Usage(input_tokens=tokens(counts, "input_tokens"), output_tokens=tokens(counts, "output_tokens"))


def read_rollout(codex_home: Path, thread_id: str) -> Rollout:
    found = Rollout()
    for row in _rows(codex_home, thread_id):
        match row:
            case {"type": "turn_context", "payload": {"model": str(model)}}:
                found.model, found.resets_at = model, None  # An earlier turn's limit says nothing of this one's.
            case {"type": "event_msg", "payload": {"type": "token_count"}}:
                if counts := subtable(row, "payload", "info", "total_token_usage"):
                    found.usage = usage_of(counts)
                found.resets_at = _reset(subtable(row, "payload", "rate_limits"))
    return found


def current_provider(path: Path | None) -> str | None:
    """The provider that the thread is on now, which resuming can change. Each line of the file is read only once."""
    if path is None or (version := stamp(path)) is None:
        return None
    bookmark = _bookmark(path, version[0])
    with contextlib.suppress(OSError), path.open("rb") as file:
        file.seek(bookmark.offset)
        for line in takewhile(lambda line: line.endswith(b"\n"), file):
            match parse_record(line) if b'"model_provider' in line else None:
                case {"type": "session_meta", "payload": {"model_provider": str(name)}}:
                    bookmark.provider = bookmark.provider or name  # A fork goes on to repeat its parent's.
                case {"type": "event_msg", "payload": {"thread_settings": {"model_provider_id": str(name)}}}:
                    bookmark.provider = name
            bookmark.offset += len(line)
    return bookmark.provider


def last_failure(path: Path | None) -> TurnFailure | None:
    """How the thread's last turn failed, if it did."""
    failure, resets_at = None, None
    for row in _tail(path):
        match row:
            case {"type": "event_msg", "payload": {"type": "task_started"}}:
                failure, resets_at = None, None
            case {"type": "event_msg", "payload": {"type": "token_count"}}:
                resets_at = _reset(subtable(row, "payload", "rate_limits"))
            case {"type": "event_msg", "payload": {"type": "task_complete", "error": dict(error), "completed_at": at}}:
                failure = TurnFailure(error, moment(at), resets_at)
    return failure


@lru_cache(maxsize=256)
def _bookmark(_path: Path, _inode: int) -> _Bookmark:
    return _Bookmark()


def _tail(path: Path | None) -> Iterator[Table]:
    if path and (version := stamp(path)):
        with contextlib.suppress(OSError), path.open("rb") as file:
            file.seek(max(0, version[1] - _TAIL_BYTES))
            yield from (parse_record(line) or {} for line in file if b'"event_msg"' in line)


def _reset(limits: Table) -> datetime | None:
    """When the last of the exhausted windows ends. One with room left says nothing about the limit that was hit."""
    ends = []
    for window in limits.values():
        match window:
            case {"used_percent": int(used) | float(used), "resets_at": end} if used >= 100:
                ends.append(moment(end))
    return max(filter(None, ends), default=None)


def _rows(codex_home: Path, thread_id: str) -> Iterator[Table]:
    if not re.fullmatch(r"[0-9a-f-]{36}", thread_id):
        return
    with contextlib.suppress(OSError):
        days = sorted(codex_home.glob("sessions/*/*/*"), reverse=True)
        if path := next((path for day in days for path in day.glob(f"rollout-*-{thread_id}.jsonl")), None):
            with path.open("rb") as file:
                yield from (
                    parse_record(line) or {} for line in file if b'"turn_context"' in line or b'"token_count"' in line
                )
