"""The one way to the hub. Text enters through the gate, and waits here until the hub has stored it."""

import json
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import get_args

from waggle.egress.gate import MAX_SENT_CHARS, Gate, too_sensitive
from waggle.errors import Forbidden, TooLarge
from waggle.executor import TEAM
from waggle.memory.frames import Frame, Sensitivity
from waggle.store import Store
from waggle.team.membership import Membership
from waggle.team.protocol import Change, Refusals, Shareable
from waggle.wire import now

BATCH = 50


@dataclass(frozen=True)
class Outbox:
    store: Store
    gate: Gate
    membership: Membership
    filled: threading.Event = field(default_factory=threading.Event)
    on_refused: list[Callable[[str, str | None, str], None]] = field(default_factory=list)
    """Told the key of a change that the hub will not take, its workspace, and why."""

    def cleared(self, frame: Frame) -> Frame:
        """`frame` as it may go to the team. Raises if it may not."""
        if len(frame.content) > MAX_SENT_CHARS:
            raise TooLarge(f"A text for the team holds at most {MAX_SENT_CHARS:,} characters; shorten it.")
        passed, withheld = self.gate.screen([frame], self.membership.audience(frame.workspace_id), 1)
        if withheld:
            raise Forbidden(f"This may not go to the team. {withheld[0].reason}")
        return passed[0]

    def record(self, text: str, frame: Frame, run_id: str | None = None) -> None:
        self.gate.record(text, [frame], self.membership.audience(frame.workspace_id), TEAM, run_id)

    def add(self, change: Change, cleared: Frame | None = None) -> None:
        """A change with text in it comes with the frame that was cleared for it, and gets a receipt."""
        text = change.model_dump_json()
        with self.store.transaction():
            if cleared:
                self.record(text, cleared)
            sql = "INSERT OR REPLACE INTO team_outbox (key, workspace_id, change) VALUES (?, ?, ?)"
            self.store.change(sql, change.id, cleared and cleared.workspace_id, text)
            self.store.after_commit(self.filled.set)

    def count(self) -> int:
        return int(self.store.value("SELECT count(*) FROM team_outbox"))

    def holds(self, key: str) -> bool:
        return self.store.row("SELECT 1 FROM team_outbox WHERE key = ?", key) is not None

    def send_some(self) -> bool:
        """Hand over the oldest changes. False if there was nothing to send."""
        rows = self.store.rows(
            "SELECT * FROM team_outbox WHERE workspace_id IS NULL OR"
            " json_array(workspace_id, coalesce(json_extract(change, '$.sensitivity'), 'normal'))"
            " IN (SELECT value FROM json_each(?))"
            " ORDER BY seq LIMIT ?",
            *(json.dumps(list(self._still_cleared()), ensure_ascii=False), BATCH),
        )
        if not rows:
            return False
        body = f'{{"changes":[{",".join(row["change"] for row in rows)}]}}'
        refused = Refusals.model_validate_json(self.membership.hub.call("POST", "/changes", body)).refused
        with self.store.transaction():
            self.store.change_many("DELETE FROM team_outbox WHERE seq = ?", [(row["seq"],) for row in rows])
            for position, reason in refused.items():
                for listener in self.on_refused:
                    listener(rows[position]["key"], rows[position]["workspace_id"], reason)
        return True

    def _still_cleared(self) -> Iterator[tuple[str, Sensitivity]]:
        """The workspaces and sensitivities that may go. A policy may have changed while their text waited."""
        for (each,) in self.store.rows("SELECT DISTINCT workspace_id FROM team_outbox WHERE workspace_id IS NOT NULL"):
            audience = self.membership.audience(each)
            for sensitivity in get_args(Shareable):
                if not audience.policy.denial(TEAM) and not too_sensitive(sensitivity, audience):
                    yield each, sensitivity


def as_frame(item_id: str, workspace_id: str, text: str, source: str, sensitivity: Sensitivity = "normal") -> Frame:
    """Text that is no memory, in the form that the gate judges."""
    return Frame(
        id=item_id,
        workspace_id=workspace_id,
        content=text,
        kind="fact",
        origin="agent",
        source=source,
        sensitivity=sensitivity,
        created_at=now(),
    )
