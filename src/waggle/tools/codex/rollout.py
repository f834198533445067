"""What Codex records in a thread's rollout file and leaves out of its output."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from waggle.executor import Usage
from waggle.tools.config_files import Table, subtable
from waggle.tools.reading import moment, parse_record, tokens


@dataclass
class Rollout:
    model: str | None = None
    usage: Usage | None = None
    resets_at: datetime | None = None


def usage_of(counts: Table) -> Usage:
    return Usage(input_tokens=tokens(counts, "input_tokens"), output_tokens=tokens(counts, "output_tokens"))


def read_rollout(codex_home: Path, thread_id: str) -> Rollout:
    found = Rollout()
    for row in _rows(codex_home, thread_id):
        match row:
            case {"type": "turn_context", "payload": {"model": str(model)}}:
                found.model = model
            case {"type": "event_msg", "payload": {"type": "token_count"}}:
                if counts := subtable(row, "payload", "info", "total_token_usage"):
                    found.usage = usage_of(counts)
                found.resets_at = _reset(subtable(row, "payload", "rate_limits"))
    return found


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
