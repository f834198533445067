"""Stores rules, the runs that count against them, and why tasks wait."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from waggle.dispatch.planner import LIFETIME
from waggle.dispatch.plans import Waiting
from waggle.errors import Conflict, NotFound
from waggle.runs.lifecycle import Run
from waggle.store import Store, from_micros, to_micros
from waggle.wire import now, one_line
from waggle.workflows.auto.rule import Rule

USE_RETENTION = timedelta(days=30)


class OverCap(Conflict):
    pass


@dataclass(frozen=True)
class Use:
    """A run that counts against a rule."""

    run: Run
    depth: int
    task_hash: str
    begun: bool
    """False while it is certain that its executor has done nothing yet."""


@dataclass(frozen=True)
class Rulebook:
    store: Store

    def offer(self, rule: Rule) -> None:
        with self.store.transaction():
            self.store.change("DELETE FROM auto_rules WHERE expires_at < ?", to_micros(now()))
            self.store.change(
                "INSERT INTO auto_rules VALUES (?, ?, ?, ?)",
                *(rule.id, rule.workspace_id, to_micros(now() + LIFETIME), rule.model_dump_json()),
            )

    def confirm(self, rule_id: str, *, allow_write: bool) -> Rule:
        with self.store.transaction():
            offered = self._where("id = ? AND expires_at > ?", rule_id, to_micros(now()))
            if not offered:
                raise Conflict("This proposal has expired, was already used or was never made; ask for a new one.")
            if offered[0].access != "read-only" and not allow_write:
                raise Conflict("This rule lets runs write, which needs its own confirmation; confirm with allowWrite.")
            self.store.change("UPDATE auto_rules SET expires_at = NULL WHERE id = ?", rule_id)
        return offered[0]

    def remove(self, rule: Rule) -> None:
        self.store.change("DELETE FROM auto_rules WHERE id = ?", rule.id)

    def find(self, prefix: str) -> Rule:
        found = [rule for rule in self.of(None) if prefix and rule.id.startswith(prefix.lower())]
        if len(found) != 1:
            raise NotFound(f"No single rule has the id {prefix!r}; `waggle auto --all` shows them.")
        return found[0]

    def of(self, workspace_id: str | None) -> list[Rule]:
        """The rules in force, oldest first."""
        return self._where("expires_at IS NULL AND workspace_id = coalesce(?, workspace_id)", workspace_id)

    def _where(self, condition: str, *values: object) -> list[Rule]:
        rows = self.store.rows(f"SELECT rule FROM auto_rules WHERE {condition} ORDER BY rowid", *values)
        return [Rule.model_validate_json(stored) for (stored,) in rows]

    def used_today(self, rule: Rule) -> int:
        sql = "SELECT count(*) FROM auto_uses WHERE rule_id = ? AND day = ?"
        return int(self.store.value(sql, rule.id, rule.day(now())))

    def check_room(self, rule: Rule, runs: int = 1) -> None:
        if not self._where("id = ?", rule.id):
            raise Conflict(f"{rule.label} has been removed.")
        if (used := self.used_today(rule)) + runs > rule.daily_cap:
            raise OverCap(
                f"{rule.label} has used {used:,} of its daily cap of {rule.daily_cap:,},"
                f" and has no room for this until midnight in {rule.zone}."
            )

    def claim(self, rule: Rule, run: Run, depth: int = 0, task_hash: str = "", *, streams: bool = True) -> None:
        """Call it in the transaction that records the run. Nothing gives a claim back, however the run ends."""
        with self.store.transaction():
            self.check_room(rule)
            self.store.change("DELETE FROM auto_uses WHERE at < ?", to_micros(now() - USE_RETENTION))
            self.store.change(
                "INSERT INTO auto_uses VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                *(run.id, run.workspace_id, rule.id, rule.day(now()), to_micros(now()), depth, task_hash, streams),
            )

    def uses(self, runs: list[Run]) -> list[Use]:
        """Of those among `runs` that a rule started."""
        sql = (
            "SELECT depth, task_hash, NOT streams OR EXISTS (SELECT 1 FROM run_events WHERE run_id = ?1)"
            " FROM auto_uses WHERE run_id = ?1"
        )
        return [Use(run, row[0], row[1], bool(row[2])) for run in runs if (row := self.store.row(sql, run.id))]

    def repeats(self, workspace_id: str, task_hash: str, since: datetime) -> int:
        sql = "SELECT count(*) FROM auto_uses WHERE at > ? AND workspace_id = ? AND task_hash = ?"
        return int(self.store.value(sql, to_micros(since), workspace_id, task_hash))

    def note_wait(self, proposal_id: str, reason: str) -> None:
        self.store.change("INSERT OR REPLACE INTO auto_waits VALUES (?, ?)", proposal_id, reason)

    def waiting(self, workspace_id: str) -> list[Waiting]:
        """The open proposals that the rules have left for a person."""
        rows = self.store.rows(
            "SELECT id, json_extract(request, '$.prompt') AS task, asked_by, expires_at FROM auto_waits JOIN proposals"
            " ON id = proposal_id WHERE status = 'open' AND workspace_id = ? ORDER BY expires_at DESC LIMIT 100",
            workspace_id,
        )
        return [
            Waiting(**{**row, "task": one_line(row["task"], 300), "expires_at": from_micros(row["expires_at"])})
            for row in rows
        ]

    def why_waiting(self, proposal_id: str) -> str | None:
        reason: str | None = self.store.value("SELECT reason FROM auto_waits WHERE proposal_id = ?", proposal_id)
        return reason
