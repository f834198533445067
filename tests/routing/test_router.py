from datetime import UTC, datetime, timedelta
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waggle.executor import Category, Mode, Profile, Readiness
from waggle.memory.executor import MemoryExecutor
from waggle.routing.gates import Candidate, Observation, Task
from waggle.routing.router import route
from waggle.tools import find_tool

NOW = datetime(2026, 1, 2, 12, tzinfo=UTC)
READY = {"installed": True, "healthy": True, "authenticated": True, "auth_class": "api_key", "destination": "vendor"}
CLAUDE, CODEX = (find_tool(name).adapter.profile for name in ("claude-code", "codex"))
READ_ONLY = frozenset({"read-only"})
WRITER = Profile("persona:writer", "Writer", {"writing": 0.9, "research": 0.8, "coding": 0.3}, READ_ONLY, 1)


def candidate(profile, observation=None, denial=None, **readiness):
    return Candidate(profile, Readiness(**READY | readiness), observation or Observation(), denial)


MEMORY = candidate(MemoryExecutor.profile, destination="local", auth_class="none")
EXHAUSTED = Observation(limit="observed_exhausted", held_until=NOW + timedelta(minutes=1))


@pytest.mark.parametrize(
    ("rejected", "task", "cause"),
    [
        (candidate(CODEX, denial="Denied by policy."), Task(), "Denied by policy."),
        (candidate(CODEX), Task(private=True), "is not local"),
        (candidate(CODEX, destination="unknown"), Task(private=True), "is not local"),
        (candidate(Profile("app", "App", {}, READ_ONLY, 1, headless=False)), Task(), "without its window"),
        (candidate(WRITER), Task(access="workspace-write"), "workspace-write"),
        (candidate(CODEX, modes={"read-only": Mode(refusal="No sandbox.")}), Task(), "No sandbox."),
        (candidate(CODEX, installed=False), Task(), "not installed"),
        (candidate(CODEX, authenticated=False), Task(), "not logged in"),
        (candidate(CODEX, healthy=False), Task(), "does not start"),
        (candidate(CODEX, supported=False), Task(), "too old"),
        (candidate(CODEX, EXHAUSTED), Task(), "gave no reset time"),
        (candidate(CODEX, EXHAUSTED.model_copy(update={"resets_at": NOW})), Task(), "2026-01-02 12:00 UTC"),
        (MEMORY, Task(answerable=False), "only answers questions"),
    ],
)
def test_each_hard_gate_rules_out_even_what_was_asked_for(rejected, task, cause):
    decision = route(task.model_copy(update={"asked_for": rejected.profile.id}), [rejected], NOW)
    assert (decision.selected, decision.scores) == (None, [])
    assert cause in decision.rejected[0].reason


def test_every_reason_is_given_at_once():
    (verdict,) = route(Task(private=True), [candidate(CODEX, EXHAUSTED, "Denied.", authenticated=False)], NOW).rejected
    assert all(cause in verdict.reason for cause in ("logged in", "Denied.", "private", "limit"))


def test_a_hold_ends():
    assert route(Task(), [candidate(CODEX, EXHAUSTED)], NOW + timedelta(minutes=1)).selected.id == "codex"


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        (Task(category="coding"), "claude-code"),
        (Task(category="writing"), "persona:writer"),
        (Task(category="research"), "persona:writer"),
        (Task(category="coding", private=True), "memory"),
    ],
)
def test_cold_start_rules(task, expected):
    decision = route(task, [candidate(CLAUDE), candidate(WRITER), MEMORY], NOW)
    assert (decision.selected.id, decision.needs_choice) == (expected, False)


def test_a_tie_asks_and_the_fixed_order_stands_in_for_the_answer():
    seen_working = candidate(CODEX, Observation(limit="available"))
    decision = route(Task(category="coding"), [candidate(CLAUDE), seen_working], NOW)
    assert (decision.selected.id, decision.needs_choice) == ("claude-code", True)


def test_a_preference_settles_a_tie():
    decision = route(Task(category="coding", preferred="codex"), [candidate(CLAUDE), candidate(CODEX)], NOW)
    assert (decision.selected.id, decision.needs_choice) == ("codex", False)


def test_low_confidence_asks():
    assert route(Task(category="coding", confident=False), [candidate(CLAUDE), candidate(WRITER)], NOW).needs_choice


def test_no_other_executor_replaces_the_one_asked_for():
    decision = route(Task(asked_for="codex"), [candidate(CLAUDE), candidate(CODEX, authenticated=False)], NOW)
    assert (decision.selected, [score.id for score in decision.scores]) == (None, ["claude-code"])


states = st.fixed_dictionaries({"healthy": st.booleans(), "destination": st.sampled_from(["local", "vendor"])})
tasks = st.builds(
    Task,
    category=st.sampled_from(get_args(Category)),
    private=st.booleans(),
    preferred=st.sampled_from([None, "codex"]),
)


@given(tasks, states, states, states)
def test_everyone_is_either_scored_by_the_stated_weights_or_rejected(task, first, second, third):
    candidates = [candidate(CLAUDE, **first), candidate(CODEX, **second), candidate(WRITER, **third)]

    decision = route(task, candidates, NOW)

    assert sorted(each.id for each in [*decision.scores, *decision.rejected]) == ["claude-code", "codex", WRITER.id]
    assert (decision.selected and decision.selected.id) == next((score.id for score in decision.scores), None)
    for score in decision.scores:
        fit, preference, reliability, quota, latency = dict(score.parts).values()
        weighted = 0.5 * fit + 0.2 * preference + 0.15 * reliability + 0.1 * quota + 0.05 * latency
        assert score.total == pytest.approx(weighted, abs=1e-3)
