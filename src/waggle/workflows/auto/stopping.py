"""Stops all that no person confirmed just now: the runs of rules and of queues, and the ticks of schedules."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from waggle.errors import Conflict, NotFound
from waggle.runs.lifecycle import Run
from waggle.runs.supervisor import END_WAIT_S, Supervisor
from waggle.signals.log import Activity
from waggle.workflows.auto.switch import Switch
from waggle.workflows.progress import Workflow
from waggle.workflows.service import Workflows


@dataclass(frozen=True)
class Stopping:
    switch: Switch
    supervisor: Supervisor
    workflows: Workflows

    def recover(self) -> None:
        """Finish a stop that was made while the sidecar was down."""
        if self.switch.stopped:
            self._call_off_ticks()

    def stop(self) -> list[str]:
        """Returns the ids of the runs that it cancelled, once their processes are gone."""
        try:
            self.switch.turn(stopped=True)
        finally:
            runs = self._cancel_all()
        self._report("stopped", f"All automatic work was stopped. Runs cancelled: {len(runs)}.")
        return [run.id for run in runs]

    def start(self) -> None:
        """What waited or was skipped in the meantime is not made up for."""
        if self.switch.stopped:
            self.switch.turn(stopped=False)
            self._report("resumed", "Automatic work may go on.")

    @contextmanager
    def admission(self, run: Run) -> Iterator[None]:
        """Holds any run that has a starter to the switch, even if its starter never looks at that."""
        if run.started_by:
            self.switch.check()
        yield
        if run.started_by and self.switch.stopped:
            self._cancel(run)

    def _cancel_all(self) -> list[Run]:
        with self.switch.store.transaction():
            ticks = self._call_off_ticks()
            steps = {run_id for tick in ticks for step in tick.steps.values() for run_id in step.run_ids}
            runs = [run for run in self.supervisor.records.unfinished() if run.started_by or run.id in steps]
        with ThreadPoolExecutor(len(runs) or 1, "stop") as pool:
            list(pool.map(self._cancel, reversed(runs)))  # The queued go first, or they would take the freed slots.
        for tick in ticks:
            with suppress(Conflict, NotFound):
                self.workflows.cancel(tick.id)
        return [run for run in runs if self.supervisor.records.find(run.id).status == "cancelled"]

    def _call_off_ticks(self) -> list[Workflow]:
        ledger = self.workflows.ledger
        with ledger.store.transaction():
            unfinished = map(ledger.find, ledger.unfinished_ids())
            return [ledger.ask_to_cancel(workflow.id) for workflow in unfinished if workflow.automatic]

    def _cancel(self, run: Run) -> None:
        """For an instant a run is on record and not yet supervised, and then it cannot be cancelled."""
        deadline_s = time.monotonic() + END_WAIT_S
        while not self.supervisor.records.has_ended(run.id) and time.monotonic() < deadline_s:
            try:
                self.supervisor.cancel(run)
            except Conflict:
                time.sleep(0.002)

    def _report(self, kind: str, text: str) -> None:
        self.workflows.ledger.signals.report(Activity(f"auto:{kind}", text))
