"""What can be asked of workflows. DBOS is imported and started only once there is one."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from waggle.dispatch.request import Request
from waggle.executor import Env
from waggle.workflows.auto.allowance import Allowance
from waggle.workflows.conductor import Conductor
from waggle.workflows.drafting import Drafting, WorkflowProposal
from waggle.workflows.ledger import Ledger
from waggle.workflows.progress import Workflow
from waggle.workflows.template import Template

if TYPE_CHECKING:
    from waggle.workflows.durable import Engine

CANCEL_WAIT_S = 30

log = logging.getLogger(__name__)


class Workflows:
    def __init__(
        self, database: Path, ledger: Ledger, drafting: Drafting, allowance: Allowance, login_env: Callable[[], Env]
    ) -> None:
        self.ledger = ledger
        self.drafting = drafting
        self.allowance = allowance
        self._database = database
        self._conductor = Conductor(ledger, drafting, allowance, login_env)
        self._engine: Engine | None = None
        self._starting = threading.Lock()

    def recover(self) -> None:
        for workflow_id in self.ledger.unfinished_ids():
            threading.Thread(target=self._conduct, args=(workflow_id,), name="recovery", daemon=True).start()

    def stop(self) -> None:
        """Start nothing more. What is unfinished goes on when the sidecar next starts."""
        self._conductor.stopping.set()

    def propose(self, template: Template, common: Request, env: Env) -> WorkflowProposal:
        charter, proposal = self.drafting.draft(template, common, env)
        self.ledger.offer(charter)
        return proposal

    def confirm(self, proposal_id: str, env: Env, *, allow_write: bool, watched: bool) -> Workflow:
        with self.ledger.store.transaction():
            charter = self.ledger.take(proposal_id, scheduled=False, allow_write=allow_write)
            workflow = self.ledger.add(charter, watched=watched)
        self.start(workflow, env)
        return self.ledger.find(workflow.id)

    def start(self, workflow: Workflow, env: Env) -> None:
        self._conductor.environments[workflow.id] = env
        self._conduct(workflow.id)

    def cancel(self, prefix: str) -> Workflow:
        """Returns once its runs' processes are gone."""
        workflow, deadline_s = self.ledger.ask_to_cancel(prefix), time.monotonic() + CANCEL_WAIT_S
        self._conductor.cancelled.add(workflow.id)
        while workflow.status == "running" and time.monotonic() < deadline_s:
            time.sleep(0.02)
            workflow = self.ledger.find(workflow.id)
        return workflow

    def _conduct(self, workflow_id: str) -> None:
        try:
            self._started_engine().start(workflow_id)
        except Exception:  # Whatever went wrong, the workflow must not stay "running".
            log.exception("Workflow %s could not be started", workflow_id)
            if not self._conductor.stopping.is_set():
                remedy = (
                    f"run `waggle down` and delete {self._database}, which holds nothing that is not kept elsewhere"
                )
                self._conductor.abandon(workflow_id, f"The workflow engine did not start; {remedy}.")

    def _started_engine(self) -> Engine:
        with self._starting:
            if self._engine is None:
                from waggle.workflows.durable import Engine

                self._engine = Engine(self._database, self._conductor.turn)
                self._engine.tidy()
            return self._engine
