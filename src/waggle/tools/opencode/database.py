"""What opencode leaves out of its ACP replies, from the run's own database."""

import sqlite3
from contextlib import closing
from pathlib import Path

from waggle.executor import Failure, Usage
from waggle.tools.config_files import Table, subtable, text_at
from waggle.tools.opencode.command import DATABASE
from waggle.tools.providers import refused
from waggle.tools.reading import Failures, parse_record, tokens


def usage(scratch: Path) -> Usage | None:
    """Its reply counts only the last model call."""
    counts = [subtable(message, "tokens") for message in _messages(scratch)]
    sent = sum(tokens(each, "input") + tokens(subtable(each, "cache"), "read", "write") for each in counts)
    received = sum(tokens(each, "output", "reasoning") for each in counts)
    return Usage(input_tokens=sent, output_tokens=received) if counts else None


def explain(failures: Failures, error: Table, scratch: Path) -> Failure:
    """Its reply has the provider's words and not the status."""
    stored = subtable([{}, *_messages(scratch)][-1], "error", "data")
    detail = text_at(stored, "message") or text_at(error, "message") or ""
    if "insufficient_quota" in (text_at(stored, "responseBody") or ""):
        return failures.no_credit()
    return refused(failures, tokens(stored, "statusCode"), detail)


def _messages(scratch: Path) -> list[Table]:
    try:
        with closing(sqlite3.connect(f"{(scratch / DATABASE).as_uri()}?mode=ro", uri=True)) as database:
            rows = database.execute("SELECT CAST(data AS BLOB) FROM message ORDER BY time_created, id").fetchall()
    except sqlite3.Error:
        return []
    return [message for (data,) in rows if (message := parse_record(data or b""))]
