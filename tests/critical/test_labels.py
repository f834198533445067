"""Only a rating, an apply or discard, and a verifier say whether work was good."""

from datetime import UTC, datetime
from typing import get_args

import pytest

from waggle.executor import Failure, FailureKind
from waggle.runs.lifecycle import Evidence, Run

NOW = datetime(2026, 1, 2, tzinfo=UTC)


def label(status="completed", exits=(), failure=None, started_at=NOW, **facts):
    evidence = [Evidence(command="test", passed=code == 0, exit_code=code, output="") for code in exits]
    failure = failure and Failure(kind=failure, message="")
    found = Run.model_construct(status=status, evidence=evidence, failure=failure, started_at=started_at, **facts).label
    return found and (found.good, found.source)


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({}, None),
        ({"exits": [1, 0]}, (True, "verifier")),
        ({"exits": [2]}, (False, "verifier")),
        ({"exits": [1, None]}, None),
        ({"exits": [127]}, None),
        ({"exits": [0], "fate": "discarded"}, (False, "changes")),
        ({"exits": [1], "fate": "applied"}, (True, "changes")),
        ({"exits": [0], "fate": "applied", "rating": "bad"}, (False, "rating")),
        ({"status": "failed", "failure": "provider", "exits": [1], "fate": "discarded"}, None),
        ({"status": "cancelled", "fate": "discarded"}, None),
        ({"status": "cancelled", "rating": "bad"}, (False, "rating")),
        ({"status": "cancelled", "rating": "bad", "started_at": None}, None),
        ({"status": "interrupted", "rating": "bad"}, None),
    ],
)
def test_a_run_has_one_label_by_precedence(facts, expected):
    assert label(**facts) == expected


@pytest.mark.parametrize("kind", get_args(FailureKind))
def test_no_failure_is_a_label_and_only_a_time_out_can_be_rated(kind):
    assert label("failed", failure=kind) is None
    assert label("failed", failure=kind, rating="bad") == ((False, "rating") if kind == "timeout" else None)


def test_latency_is_known_once_a_run_has_started_and_ended():
    times = [(NOW, NOW.replace(second=2)), (NOW, None), (None, NOW)]
    assert [Run.model_construct(started_at=a, ended_at=b).latency_ms for a, b in times] == [2000, None, None]
