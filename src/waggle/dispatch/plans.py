"""Stores plans, and sees to it that each is used at most once."""

from datetime import datetime, timedelta

from waggle.bell import Bell
from waggle.dispatch.plan import Plan
from waggle.dispatch.request import Request
from waggle.errors import Conflict, NotFound
from waggle.routing.decisions import Decisions
from waggle.store import Store, from_micros, to_micros
from waggle.wire import Model, now, one_line

UNUSED_RETENTION = timedelta(days=7)


class Waiting(Model):
    id: str
    task: str
    asked_by: str
    expires_at: datetime


class Plans:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.decisions = Decisions(store)
        self.bell = Bell()
        """Rung for each proposal that an agent leaves."""

    def add(self, plan: Plan, request: Request) -> None:
        with self._store.transaction():
            long_ago = to_micros(now() - UNUSED_RETENTION)
            self._store.change("DELETE FROM proposals WHERE status != 'confirmed' AND expires_at < ?", long_ago)
            self._store.change(
                "INSERT INTO proposals VALUES (?, ?, 'open', ?, ?, ?, ?)",
                *(plan.id, plan.workspace_id, plan.asked_by, to_micros(plan.expires_at)),
                *(request.model_dump_json(), plan.model_dump_json()),
            )
            if plan.inputs:
                self.decisions.add(plan.id, plan.workspace_id, plan.inputs, plan.decision)
            if plan.asked_by != "user":
                self._store.after_commit(self.bell.ring)

    def request(self, prefix: str) -> tuple[str, str, Request]:
        """The id, author and request of a proposal that is still open, even if its plan is out of date."""
        rows = self._store.by_prefix("proposals", prefix)
        if len(rows) != 1:
            raise NotFound(f"No single proposal has the id {prefix!r}; ask for a new one.")
        if rows[0]["status"] != "open":
            raise Conflict(f"This proposal was already {rows[0]['status']}; ask for a new one.")
        return rows[0]["id"], rows[0]["asked_by"], Request.model_validate_json(rows[0]["request"])

    def usable(self, prefix: str) -> tuple[Plan, Request]:
        plan_id, _, request = self.request(prefix)
        stored = self._store.value("SELECT plan FROM proposals WHERE id = ?", plan_id)
        if stored is None:
            raise Conflict("A memory in this proposal has been forgotten since; ask for a new one.")
        plan = Plan.model_validate_json(stored)
        if plan.expires_at <= now():
            raise Conflict("This proposal has expired; ask for a new one.")
        return plan, request

    def waiting(self, workspace_id: str) -> list[Waiting]:
        """The open proposals that agents have left for a person."""
        rows = self._store.rows(
            "SELECT id, json_extract(request, '$.prompt'), asked_by, expires_at FROM proposals"
            " WHERE status = 'open' AND workspace_id = ? AND asked_by != 'user' ORDER BY expires_at DESC LIMIT 100",
            workspace_id,
        )
        return [
            Waiting(id=plan_id, task=one_line(task, 300), asked_by=asked_by, expires_at=from_micros(expires_at))
            for plan_id, task, asked_by, expires_at in rows
        ]

    def confirm(self, plan: Plan) -> None:
        """Keeps the decision, and an attachment for a handoff. What was sent is the receipt's to keep."""
        self._close(plan.id, "confirmed", plan.model_copy(update={"terms": []}).model_dump_json())

    def attachment(self, plan_id: str) -> str | None:
        sql = "SELECT json_extract(request, '$.attachment') FROM proposals WHERE id = ?"
        attachment: str | None = self._store.value(sql, plan_id)
        return attachment

    def reject(self, prefix: str) -> None:
        self._close(self.request(prefix)[0], "rejected", None)

    def _close(self, plan_id: str, status: str, kept: str | None) -> None:
        sql = (
            "UPDATE proposals SET status = ?1, plan = ?2,"
            " request = iif(?1 = 'confirmed' AND json_extract(request, '$.attachment') != '', request, NULL)"
            " WHERE id = ?3 AND status = 'open'"
        )
        if not self._store.change(sql, status, kept, plan_id):
            raise Conflict("This proposal was already used; ask for a new one.")
