"""Takes in the events that hooks spooled while the sidecar could not."""

import json
import logging
import sqlite3
from collections.abc import Callable
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any

from waggle.dispatch.hooks.handler import Hooks, read_payload
from waggle.hook_spool import digest
from waggle.store import from_micros
from waggle.tools import find_tool
from waggle.wire import now

PATIENCE = timedelta(minutes=10)
"""A tool writes a prompt to its transcript only after the hook has run, and never if another hook blocks it."""

log = logging.getLogger(__name__)


def recover(spool: Path, hooks: Hooks) -> None:
    """Oldest first. A file goes only after its event is stored, and an event that is stored twice counts once."""
    texts = cache(_texts_by_digest)
    for path in sorted(spool.glob("*.json")):
        try:
            if not _replay(json.loads(path.read_bytes()), hooks, texts):
                continue
        except sqlite3.OperationalError:
            return  # The store is locked or the disk is full; the next round tries again.
        except Exception:
            log.exception("Dropped the spooled event %s", path.name)
        path.unlink()


def _replay(entry: dict[str, Any], hooks: Hooks, texts: Callable[[str, str], dict[str, str]]) -> bool:
    """False if the event has to wait for its text."""
    at, payload = from_micros(entry["at"]), entry["payload"]
    for name, wanted in entry["digests"].items():
        payload[name] = texts(entry["tool"], payload["transcript_path"]).get(wanted)
        if payload[name] is None and wanted != digest(""):
            return now() - at > PATIENCE
    hooks.handle(entry["tool"], at, entry["env"], read_payload(json.dumps(payload).encode()) or {}, None)
    return True


def _texts_by_digest(tool_id: str, path: str) -> dict[str, str]:
    transcripts = find_tool(tool_id).transcripts
    return {digest(turn.text): turn.text for turn in transcripts.turns(Path(path))} if transcripts else {}
