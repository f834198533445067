"""Stores charters until they are confirmed, and workflows from then on."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from waggle.dispatch.planner import LIFETIME
from waggle.errors import Conflict, NotFound
from waggle.memory.frames import strictest
from waggle.runs.lifecycle import Run
from waggle.runs.records import Records
from waggle.signals.log import Activity, SignalLog
from waggle.store import Store, to_micros
from waggle.wire import now
from waggle.workflows.charter import Charter, Order
from waggle.workflows.progress import Progress, Workflow
from waggle.workflows.views import WorkerState, WorkflowView, status_report, worker_state, workflow_view


@dataclass(frozen=True)
class Ledger:
    store: Store
    records: Records
    signals: SignalLog
    on_ended: list[Callable[[Workflow], None]] = field(default_factory=list)
    """Called in the transaction that ends a workflow."""

    def offer(self, charter: Charter) -> None:
        with self.store.transaction():
            self.store.change("DELETE FROM charters WHERE expires_at < ?", to_micros(now()))
            self.store.change(
                "INSERT INTO charters VALUES (?, ?, ?, ?)",
                *(charter.id, charter.workspace_id, to_micros(now() + LIFETIME), charter.model_dump_json()),
            )

    def offered(self, charter_id: str, *, scheduled: bool) -> Charter:
        sql = "SELECT charter FROM charters WHERE id = ? AND expires_at > ?"
        stored = self.store.value(sql, charter_id, to_micros(now()))
        charter = Charter.model_validate_json(stored) if stored else None
        if charter is None or charter.scheduled != scheduled:
            raise Conflict("This proposal has expired, was already used or was never made; ask for a new one.")
        return charter

    def take(self, charter_id: str, *, scheduled: bool, allow_write: bool) -> Charter:
        """Use up an offered charter. Call it in the transaction that acts on it."""
        charter = self.offered(charter_id, scheduled=scheduled)
        if charter.writes and not allow_write:
            raise Conflict("A step writes files, which needs its own confirmation; confirm it with allowWrite.")
        self.store.change("DELETE FROM charters WHERE id = ?", charter_id)
        return charter

    def add(
        self,
        charter: Charter,
        *,
        watched: bool,
        schedule_id: str | None = None,
        automatic: bool = False,
        rule_id: str | None = None,
    ) -> Workflow:
        steps = {order.name: Progress() for order in charter.orders}
        workflow = Workflow(
            charter=charter,
            steps=steps,
            watched=watched,
            schedule_id=schedule_id,
            automatic=automatic,
            rule_id=rule_id,
            created_at=now(),
        )
        with self.store.transaction():
            self.store.change(
                "INSERT INTO workflows (id, workspace_id, status, workflow) VALUES (?, ?, ?, ?)",
                *(charter.id, charter.workspace_id, workflow.status, workflow.model_dump_json()),
            )
            for order in charter.orders:
                self._report(workflow, order)
        return workflow

    def find(self, prefix: str) -> Workflow:
        rows = self.store.by_prefix("workflows", prefix)
        if len(rows) != 1:
            raise NotFound(f"No single workflow has the id {prefix!r}; `waggle workflow list` shows them.")
        return Workflow.model_validate_json(rows[0]["workflow"])

    def latest(self, workspace_id: str | None, limit: int) -> list[Workflow]:
        sql = "SELECT workflow FROM workflows WHERE workspace_id = coalesce(?, workspace_id) ORDER BY seq DESC LIMIT ?"
        return [Workflow.model_validate_json(stored) for (stored,) in self.store.rows(sql, workspace_id, limit)]

    def unfinished_ids(self) -> list[str]:
        return [row["id"] for row in self.store.rows("SELECT id FROM workflows WHERE status = 'running' ORDER BY seq")]

    def ask_to_cancel(self, prefix: str) -> Workflow:
        with self.store.transaction():
            workflow = self.find(prefix)
            if workflow.status not in ("running", "cancelled"):
                raise Conflict(f"The workflow has already ended as {workflow.status}, so there is nothing to cancel.")
            return self._save(workflow.model_copy(update={"cancelling": True}))

    def advance(self, workflow_id: str, order: Order, change: Callable[[Progress], Progress]) -> Workflow:
        """The only way that a step changes state. The workflow ends with its last step."""
        with self.store.transaction():
            workflow = self.find(workflow_id)
            steps = workflow.steps | {order.name: change(workflow.steps[order.name])}
            workflow = workflow.model_copy(update={"steps": steps})
            self._report(workflow, order)
            if workflow.verdict != "running":
                workflow = workflow.model_copy(update={"status": workflow.verdict, "ended_at": now()})
                self._report_ending(workflow)
            return self._save(workflow)

    def runs(self, workflow: Workflow, name: str) -> list[Run]:
        return [self.records.find(each) for each in workflow.steps[name].run_ids if self.records.exists(each)]

    def view(self, workflow: Workflow) -> WorkflowView:
        return workflow_view(workflow, [self.state(workflow, order) for order in workflow.charter.orders])

    def state(self, workflow: Workflow, order: Order) -> WorkerState:
        tools = self.store.rows(
            "SELECT DISTINCT json_extract(event, '$.name') FROM run_events WHERE run_id IN"
            " (SELECT value FROM json_each(?)) AND json_extract(event, '$.type') = 'tool_call' LIMIT 100",
            json.dumps(workflow.steps[order.name].run_ids),
        )
        return worker_state(workflow, order, self.runs(workflow, order.name), [name for (name,) in tools])

    def _report(self, workflow: Workflow, order: Order) -> None:
        runs = self.runs(workflow, order.name)
        report = status_report(workflow, self.state(workflow, order), runs[-1].note_id if runs else None)
        self.signals.report(report, strictest([order.sensitivity, *(run.sensitivity for run in runs)]))

    def _report_ending(self, workflow: Workflow) -> None:
        charter = workflow.charter
        text, metadata = f"{charter.name} {workflow.status}", {"workflowId": workflow.id}
        self.signals.report(
            Activity(f"workflow:{workflow.status}", text, charter.workspace_id, metadata), charter.sensitivity
        )
        for listener in self.on_ended:
            listener(workflow)

    def _save(self, workflow: Workflow) -> Workflow:
        sql = "UPDATE workflows SET status = ?, workflow = ? WHERE id = ?"
        self.store.change(sql, workflow.status, workflow.model_dump_json(), workflow.id)
        self.store.after_commit(self.records.bell.ring)
        return workflow
