"""Keeps the deadlines of a team's tasks, on a DBOS queue in PostgreSQL. Whichever hub is up when one falls due acts."""

from collections.abc import Callable
from datetime import timedelta

from dbos import DBOS, DBOSPortableJSONSerializer

from waggle.wire import now

EXECUTOR = "hub"
"""Every hub goes by it, so that any can finish what another had in hand when it died. A check may safely run twice."""
KEPT = timedelta(minutes=10)
BATCH = 10_000


def start(url: str, enforce: Callable[[str, str, str], None]) -> None:
    """`enforce` takes the team, the task and the deadline. The hub's schema enqueues them, under these names."""
    step = DBOS.step(name="enforce", retries_allowed=True, max_attempts=10**6, backoff_rate=1)(enforce)

    @DBOS.workflow(name="deadline")
    def deadline(team_id: str, task_id: str, deadline_at: str) -> None:
        step(team_id, task_id, deadline_at)

    DBOS(
        config={
            "name": "waggle-hub",
            "system_database_url": url,
            "sys_db_pool_size": 5,
            "application_version": "1",
            "executor_id": EXECUTOR,
            "serializer": DBOSPortableJSONSerializer(),
            "enable_otlp": False,
            "log_level": "ERROR",
        }
    )
    DBOS.launch()
    DBOS.register_queue("deadlines", worker_concurrency=5)


def tidy() -> None:
    """Take over the checks that a dead hub had begun, and forget those that are done."""
    DBOS.recover_workflows([EXECUTOR])
    before = (now() - KEPT).isoformat()
    done = DBOS.list_workflows(status="SUCCESS", end_time=before, limit=BATCH, load_input=False, load_output=False)
    DBOS.delete_workflows([each.workflow_id for each in done])
