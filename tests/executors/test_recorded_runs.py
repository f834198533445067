"""Replays recorded runs of Hermes and OpenClaw from `$WAGGLE_RECORDINGS/<executor id>/`, if that is set."""

import json
import os
from pathlib import Path

import pytest

from waggle.executor import Usage

EXPECTED = {
    ("hermes", "oneshot"): {
        None: "answer tool-calls read-only-write-denied",
        "auth": "auth-401 not-configured",
        "quota": "credits-402 quota-429",
        "rate_limited": "rate-limit-429",
        "provider": "server-500",
        "bad_output": "empty length stream-cut stream-no-finish",
    },
    ("openclaw", "exec"): {
        None: "answer tool-calls read-only-write-denied",
        "auth": "auth-401",
        "quota": "quota-429",
        "rate_limited": "rate-limit-429",
        "provider": "server-500 stream-cut stream-no-finish",
        "bad_output": "empty length",
        "crashed": "bad-include",
    },
}
RUNS = [
    (tool, f"{prefix}-{name}.json", kind)
    for (tool, prefix), outcomes in EXPECTED.items()
    for kind, names in outcomes.items()
    for name in names.split()
]

if FOLDER := os.environ.get("WAGGLE_RECORDINGS"):

    def outcome_of(replay, tool, name):
        run = json.loads(Path(FOLDER, tool, name).read_text())
        stderr = run.get("stderr") or "\n".join(run.get("stderr_decision_lines", []))
        return replay(tool, run["stdout"].encode().splitlines(), run["exit_code"], stderr, run.get("usage_file"))[1]

    @pytest.mark.parametrize(("tool", "name", "kind"), RUNS)
    def test_a_recording_gives_the_right_outcome(replay, tool, name, kind):
        outcome = outcome_of(replay, tool, name)

        assert (outcome.failure and outcome.failure.kind) == kind
        assert outcome.result is None if kind else outcome.result.startswith("MOCK_ANSWER") and outcome.session_id

    @pytest.mark.parametrize(("tool", "prefix"), EXPECTED)
    def test_every_recorded_run_has_an_expectation(tool, prefix):
        recorded = {path.name for path in Path(FOLDER, tool).glob(f"{prefix}-*.json")}

        assert recorded == {name for owner, name, _ in RUNS if owner == tool}

    @pytest.mark.parametrize(("tool", "prefix"), EXPECTED)
    def test_usage_includes_cached_tokens(replay, tool, prefix):
        assert outcome_of(replay, tool, f"{prefix}-answer.json").usage == Usage(input_tokens=120, output_tokens=7)
