from typing import get_args

import pytest

from waggle.runs.lifecycle import TRANSITIONS, Run, Status, advance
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
