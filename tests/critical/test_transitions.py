from typing import get_args

import pytest

from waggle.executor import Failure, FailureKind
from waggle.runs.lifecycle import TRANSITIONS, Run, Starter, Status, advance
from waggle.wire import now

ENDS = {"completed", "failed", "cancelled", "interrupted"}


@pytest.mark.parametrize("before", get_args(Status))
@pytest.mark.parametrize("after", get_args(Status))
def test_a_run_moves_only_along_the_table_and_an_end_is_final(before, after):
    run = Run.model_construct(id="run", status=before)
    assert run.ended == (before in ENDS)
    if after in TRANSITIONS[before]:
        assert (advance(run, after, now()).ended_at is not None) == (after in ENDS)
    else:
        with pytest.raises(ValueError, match="cannot go"):
            advance(run, after, now())


def test_only_a_running_run_completes():
    assert [status for status, successors in TRANSITIONS.items() if "completed" in successors] == ["running"]


def test_only_a_limit_can_be_waited_out_and_only_a_queued_task_is_the_teams():
    def run(**fields):
        return Run.model_construct(id="run", **fields)

    kinds = get_args(FailureKind)
    assert [kind for kind in kinds if run(failure=Failure(kind=kind, message="")).hit_limit] == [
        "rate_limited",
        "quota",
    ]
    starters = (None, Starter(kind="auto", id="rule"), Starter(kind="queue", id="task"))
    assert [run(started_by=each).team_task_id for each in starters] == [None, None, "task"]
