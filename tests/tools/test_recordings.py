"""Replays recorded output of the real CLIs from `$WAGGLE_RECORDINGS/<executor id>/<name>.jsonl`, if that is set."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path

import pytest

from waggle.executor import Failure, Usage
from waggle.tools.headless import Ask, Concluded, Pulse, Withdraw

# By exit code and kind of failure. A run that never ended by itself is given the exit code of SIGTERM.
EXPECTED = {
    "claude-code": {
        (0, None): "plain write shell resume subagent partial_messages retry_then_success readonly_write"
        " readonly_shell write_outside_denied approval_allow approval_deny",
        (1, "rate_limited"): "usage_limit rate_limit rate_limit_retry_after usage_limit_api_key",
        (1, "quota"): "quota",
        (1, "auth"): "auth logged_out",
        (1, "provider"): "server_error overloaded cut unreachable",
        (1, "bad_output"): "max_turns max_budget resume_unknown approval_interrupt",
        (0, "bad_output"): "prompt_blocked_by_hook sigint",
        (143, "crashed"): "sigterm hang stall",
    },
    "codex": {
        (0, None): "plain write shell shell_failed resume subagent warning_item mcp_denied retry_then_success"
        " readonly_write readonly_shell",
        (1, "rate_limited"): "usage_limit rate_limit rate_limit_retry_after",
        (1, "quota"): "quota",
        (1, "auth"): "auth logged_out",
        (1, "provider"): "server_error overloaded cut",
        (0, "bad_output"): "prompt_blocked_by_hook",
        (1, "crashed"): "sigterm sigint unreachable hang stall",
    },
}
RUNS = [
    (tool_id, name, exit_code, kind)
    for tool_id, outcomes in EXPECTED.items()
    for (exit_code, kind), names in outcomes.items()
    for name in names.split()
]
NOT_RUNS = ("hooks_", "transcript_", "auth_status", "app_server_")

if FOLDER := os.environ.get("WAGGLE_RECORDINGS"):

    def recorded(user, name):
        return Path(FOLDER, user.tool_id, f"{name}.jsonl").read_bytes().splitlines()

    def replay(user, name, exit_code):
        return user.replay(recorded(user, name), exit_code, writable=Path("/home/user/project"))

    def readings(run, kind):
        return [reading for reading in run.events if isinstance(reading, kind)]

    @pytest.mark.parametrize(("tool_id", "name", "exit_code", "kind"), RUNS)
    def test_a_recording_gives_the_right_outcome(user, name, exit_code, kind):
        run = replay(user, name, exit_code)

        assert (run.outcome.failure and run.outcome.failure.kind) == kind
        assert run.outcome.result == (None if kind else "Mock answer: the task is done.")
        assert kind == "auth" or Failure not in map(type, run.events)
        assert (Concluded in map(type, run.events)) == (kind != "crashed")

    @pytest.mark.parametrize("tool_id", ["claude-code"])
    @pytest.mark.parametrize("answer", ["allow", "deny"])
    def test_an_answer_is_what_the_tool_accepted_in_the_recording(user, answer):
        name = f"approval_{answer}"
        records = map(json.loads, recorded(user, name))
        [accepted] = [each["_sent"]["response"] for each in records if "response" in each.get("_sent", ())]

        [ask] = readings(replay(user, name, 0), Ask)

        ours = json.loads(getattr(ask, answer))["response"]
        for response in (ours, accepted):
            response["response"].pop("message", None)
        assert ours == accepted
        assert "mock" in ask.question.text

    @pytest.mark.parametrize("tool_id", ["claude-code"])
    def test_an_interrupted_question_is_withdrawn(user):
        ask, withdrawal = readings(replay(user, "approval_interrupt", 1), Ask | Withdraw)

        assert (ask.question.text, withdrawal) == ("echo mock > mock_shell.txt", Withdraw(ask.question.id))

    @pytest.mark.parametrize(
        ("tool_id", "name", "pulses"),
        [("claude-code", "partial_messages", 2), ("claude-code", "hang", 0), ("codex", "unreachable", 0)],
    )
    def test_tokens_are_signs_of_life_and_retries_are_not(user, name, pulses):
        assert len(readings(replay(user, name, 0), Pulse)) == pulses

    def test_every_recorded_run_has_an_expectation(tool_id):
        names = {path.stem for path in Path(FOLDER, tool_id).glob("*.jsonl") if not path.stem.startswith(NOT_RUNS)}

        assert names == {name for owner, name, _, _ in RUNS if owner == tool_id}

    @pytest.mark.parametrize(
        ("tool_id", "name", "requests"),
        [
            ("claude-code", "plain", 1),
            ("claude-code", "resume", 1),
            ("claude-code", "subagent", 4),
            ("codex", "shell", 2),
        ],
    )
    def test_usage_is_this_runs_with_cached_tokens(user, name, requests):
        assert replay(user, name, 0).outcome.usage == Usage(input_tokens=140 * requests, output_tokens=20 * requests)

    def test_a_reset_time_is_never_read_from_prose(user):
        structured = {"claude-code": datetime.fromtimestamp(1798878082, UTC), "codex": None}

        assert replay(user, "usage_limit", 1).outcome.failure.resets_at == structured[user.tool_id]
