"""What the team is told of work in its repositories: what each run cost, and each receipt less its text."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from waggle.egress.receipts import Receipts
from waggle.errors import Conflict, Unauthorized, Unavailable
from waggle.executor import LOCAL
from waggle.runs.lifecycle import Run
from waggle.runs.prices import estimate
from waggle.runs.records import Records
from waggle.store import Store
from waggle.team.membership import Membership
from waggle.team.outbox import Outbox
from waggle.team.protocol import Charge, Sent
from waggle.wire import one_line

BATCH = 200
_TURNED_AWAY = ("auth", "rate_limited", "quota", "unsupported_version")


class NotReserved(Conflict):
    """The hub could not be asked for room in the budgets. It may have some."""


@dataclass(frozen=True)
class Accounting:
    store: Store
    records: Records
    receipts: Receipts
    membership: Membership
    outbox: Outbox
    _starting: set[str] = field(default_factory=set)

    @contextmanager
    def admission(self, run: Run) -> Iterator[None]:
        """Sets the run's share of the budgets aside, and gives it back if the run does not start."""
        if (run.auth_class, run.destination) == ("none", LOCAL) or not self.membership.find(run.workspace_id):
            yield
            return
        self._starting.add(run.id)
        try:
            # Written first, so that a reservation whose answer is lost is still given back.
            self.store.change("INSERT OR IGNORE INTO team_charges VALUES (?)", run.id)
            if self.membership.standing.budgeted or run.team_task_id:
                self._reserve(
                    Charge(id=run.id, usd=0 if run.auth_class == "subscription" else None, task_id=run.team_task_id)
                )
            yield
        except Exception:
            self._settle(Charge(id=run.id, usd=0, ran=False))
            raise
        finally:
            self._starting.discard(run.id)

    def pack_charges(self) -> None:
        for (run_id,) in self.store.rows("SELECT run_id FROM team_charges"):
            if run_id in self._starting:
                continue
            if not self.records.exists(run_id):
                self._settle(Charge(id=run_id, usd=0, ran=False))
            elif (run := self.records.find(run_id)).ended:
                self._settle(Charge(id=run_id, usd=_cost_usd(run), task_id=run.team_task_id))

    def skip_earlier_receipts(self) -> None:
        sql = "INSERT OR IGNORE INTO facts SELECT 'team receipts', json_array(coalesce(max(seq), 0), 0) FROM receipts"
        self.store.change(sql)

    def pack_receipts(self) -> None:
        """Only one thread at a time may call this."""
        seq, number = json.loads(self.store.value("SELECT value FROM facts WHERE name = 'team receipts'"))
        while batch := self.receipts.after(seq, BATCH):
            repositories, seq = {each.workspace_id: each.repository for each in self.membership.all()}, batch[-1][0]
            with self.store.transaction():
                for _, receipt in batch:
                    if repository := repositories.get(receipt.workspace_id):
                        fields = dict(receipt) | {"destination": one_line(receipt.destination, 300)}
                        self.outbox.add(Sent(**fields, repository=repository, number=(number := number + 1)))
                self.store.change("UPDATE facts SET value = ? WHERE name = 'team receipts'", json.dumps([seq, number]))

    def _reserve(self, charge: Charge) -> None:
        try:
            self.membership.hub.call("POST", "/reservations", charge.model_dump_json())
        except (Unavailable, Unauthorized) as error:
            kind = NotReserved if isinstance(error, Unavailable) else Conflict
            raise kind(f"This run needs room in the team's budget, unless it uses a local model. {error}") from None

    def _settle(self, charge: Charge) -> None:
        with self.store.transaction():
            if self.store.change("DELETE FROM team_charges WHERE run_id = ?", charge.id):
                self.outbox.add(charge)


def _cost_usd(run: Run) -> float | None:
    """None if it is unknown: what was set aside then stands."""
    was_turned_away = run.failure and run.failure.kind in _TURNED_AWAY and not run.usage.input_tokens
    return 0 if run.auth_class == "subscription" or was_turned_away else estimate(run.model, run.usage).usd
