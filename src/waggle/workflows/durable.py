"""Keeps workflows going across restarts, on DBOS. Its database holds ids and flags, and nothing else."""

import sqlite3
from collections.abc import Callable
from pathlib import Path

from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowID
from sqlalchemy import URL

VERSION = "1"
"""DBOS recovers only the work of its own version, which by default changes with the source."""


def _spare_the_disk(db: sqlite3.Connection, _record: object) -> None:
    """A checkpoint lies between every two steps. One that a power cut takes back is only played again."""
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")


class Engine:
    """One to a process. `turn` takes a workflow's id, and says whether the workflow is over."""

    def __init__(self, path: Path, turn: Callable[[str], bool]) -> None:
        @DBOS.step(name="turn")
        def recorded_turn(workflow_id: str) -> bool:
            return turn(workflow_id)

        @DBOS.workflow(name="workflow")
        def workflow(workflow_id: str) -> None:
            while not recorded_turn(workflow_id):
                pass

        self._workflow = workflow
        path.touch(mode=0o600)
        DBOS(
            config={
                "name": "waggle",
                "system_database_url": URL.create("sqlite", database=str(path)).render_as_string(),
                "db_engine_kwargs": {"pool_events": [(_spare_the_disk, "connect")]},
                "application_version": VERSION,
                "executor_id": "sidecar",
                "serializer": DBOSPortableJSONSerializer(),
                "enable_otlp": False,
                "log_level": "ERROR",
            }
        )
        DBOS.launch()

    def start(self, workflow_id: str) -> None:
        """Does nothing for a workflow that DBOS knows already."""
        with SetWorkflowID(workflow_id):
            DBOS.start_workflow(self._workflow, workflow_id)

    def tidy(self) -> None:
        """Forget the workflows that DBOS is done with. Any that the ledger is not done with can then start again."""
        ended = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
        found = DBOS.list_workflows(status=ended, limit=10_000, load_input=False, load_output=False)
        DBOS.delete_workflows([each.workflow_id for each in found])
