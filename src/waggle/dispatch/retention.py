"""Clears away bulky records once they are older than the configuration keeps them. The store reuses the space."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby, islice

from waggle.config import Config
from waggle.errors import BadInput
from waggle.memory.shelf import Shelf
from waggle.store import Store, to_micros
from waggle.wire import now

FIRST_S, EVERY_S = 5, 3600
MAX_DAYS = 100_000
BATCH = 500
"""So that no hook waits long for its turn to write."""

_OLD_RUNS = "SELECT run_id FROM outcomes WHERE ended_at < ?1"
_RUN_LOGS = (
    f"DELETE FROM run_events WHERE rowid IN (SELECT rowid FROM run_events WHERE run_id IN ({_OLD_RUNS}) LIMIT ?2)",
    # What is left of a confirmed proposal's request is its attachment.
    "UPDATE proposals SET request = NULL, plan = NULL WHERE rowid IN (SELECT rowid FROM proposals"
    " WHERE status = 'confirmed' AND coalesce(request, plan) IS NOT NULL"
    f" AND id IN (SELECT json_extract(run, '$.routeDecisionId') FROM runs WHERE id IN ({_OLD_RUNS})) LIMIT ?2)",
)
_RECEIPT_TEXTS = (
    "UPDATE receipts SET text = NULL"
    " WHERE seq IN (SELECT seq FROM receipts WHERE at < ?1 AND text IS NOT NULL LIMIT ?2)",
)
_FEED_LINES = """
    SELECT seq FROM signals WHERE at < ? AND CASE WHEN subtype IS NULL
    THEN json_extract(body, '$.type') IN ('prompt:submitted', 'tool:called', 'turn:ended')
        AND json_extract(body, '$.metadata.sessionId') NOTNULL
    ELSE subtype = 'discovery' AND json_extract(body, '$.senderId') = json_extract(body, '$.content.tool') || '-hook'
        AND json_extract(body, '$.content.frameIds') NOTNULL END
"""
"""What hooks have quoted of a conversation, and no script's own signals."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Retention:
    store: Store
    shelf: Shelf
    config: Callable[[], Config]

    def start(self) -> None:
        threading.Thread(target=self._keep_sweeping, name="retention", daemon=True).start()

    def _keep_sweeping(self) -> None:
        time.sleep(FIRST_S)
        while True:
            try:
                time.sleep(self._sweep())
            except (BadInput, sqlite3.OperationalError) as error:  # With no settings to go by, nothing is deleted.
                log.warning("Old records were not cleared away: %s", error)
                time.sleep(EVERY_S)

    def _sweep(self) -> float:
        """Returns the seconds until the next sweep."""
        kept = self.config().retention
        for days, statements in ((kept.run_log_days, _RUN_LOGS), (kept.receipt_text_days, _RECEIPT_TEXTS)):
            for statement in statements:
                while self.store.change(statement, _cutoff(days), BATCH):
                    pass
        if kept.conversation_days < MAX_DAYS:
            self._remove_turns(_cutoff(kept.conversation_days))
        return min(EVERY_S, max(FIRST_S, min(dict(kept).values()) * 86400 / 2))

    def _remove_turns(self, before: int) -> None:
        """The notes that were lifted from them stay."""
        lines = iter(self.store.rows(_FEED_LINES, before))
        while some := list(map(tuple, islice(lines, BATCH))):
            self.store.change_many("DELETE FROM signals WHERE seq = ?", some)
        sql = "SELECT workspace_id, id FROM frames WHERE kind = 'excerpt' AND created_at < ? ORDER BY workspace_id"
        for workspace_id, rows in groupby(self.store.rows(sql, before), key=lambda row: row["workspace_id"]):
            while batch := [row["id"] for row in islice(rows, BATCH)]:
                self.shelf.remove(workspace_id, batch)


def _cutoff(days: float) -> int:
    return to_micros(now()) - int(min(days, MAX_DAYS) * 86400e6)
