"""How labels move the pure router, between the real executors' profiles."""

import runpy
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.outcomes import rated
from waggle.executor import Mode, Readiness
from waggle.memory.executor import MemoryExecutor
from waggle.routing.decisions import Inputs
from waggle.routing.gates import Candidate, Observation, Task
from waggle.routing.learning import estimate, tally
from waggle.routing.router import route
from waggle.routing.rules import RULES
from waggle.tools import find_tool

NOW = datetime(2026, 1, 2, 12, tzinfo=UTC)
CODING = Task(category="coding")
TOOLS = ("claude-code", "codex", "hermes", "openclaw", "opencode")
READY = Readiness(installed=True, healthy=True, authenticated=True, auth_class="api_key", destination="vendor")


def tool(name, good=0, bad=0, age_days=0):
    labels = [(age_days, each["rating"] == "good") for each in rated(name, good, bad)]
    profile = MemoryExecutor.profile if name == "memory" else find_tool(name).adapter.profile
    return Candidate(profile, READY, Observation(), tally=tally(labels))


def advice(*candidates, task=CODING):
    decision = route(task, candidates, NOW)
    return decision.selected.id, decision.needs_choice


def test_the_prior_stands_until_the_thirtieth_label():
    before = route(CODING, [tool("claude-code", 0, 29), tool("codex", 29, 0)], NOW)
    assert before.without_evidence() == route(CODING, [tool("claude-code"), tool("codex")], NOW)
    assert [(each.parts.task_fit, each.parts.reliability) for each in before.scores] == [(0.9, 0.5)] * 2
    assert advice(tool("claude-code", 0, 30), tool("codex", 30, 0)) == ("codex", False)


@pytest.mark.parametrize("rival", TOOLS[1:])
def test_clearly_better_results_win_over_any_declared_fit_and_over_the_untried(rival):
    untried = [tool(name) for name in TOOLS[1:] if name != rival]
    selected = route(CODING, [tool("claude-code", 20, 20), *untried, tool(rival, 36, 4)], NOW).selected
    assert selected.id == rival
    assert "36 of 40 good" in selected.reason and "Claude Code 20 of 40 good" in selected.reason


@pytest.mark.parametrize(
    ("candidates", "expected"),
    [
        ([tool("claude-code", 28, 12), tool("codex", 32, 8)], ("claude-code", True)),
        ([tool("claude-code"), tool("codex", 22, 8)], ("claude-code", True)),
        ([tool("claude-code"), tool("codex", 38, 2)], ("codex", False)),
        ([tool("claude-code"), tool("hermes", 40, 0)], ("claude-code", False)),
        ([tool("claude-code", 2, 38), tool("codex")], ("codex", False)),
        ([tool("claude-code", 20, 20, age_days=1000), tool("codex", 36, 4, age_days=1000)], ("claude-code", True)),
        ([tool("claude-code", 5, 35), tool("memory", 40, 0)], ("claude-code", False)),
    ],
    ids=["noise", "a fair record", "a fine record", "no comparison", "a failure", "long ago", "memory"],
)
def test_what_is_and_is_not_enough(candidates, expected):
    assert advice(*candidates) == expected


def test_only_a_wide_gap_outweighs_a_preference_and_nothing_outweighs_a_request_or_a_gate():
    prefers, failing, fine = CODING.model_copy(update={"preferred": "claude-code"}), (8, 32), tool("codex", 38, 2)
    assert advice(tool("claude-code", 28, 12), fine, task=prefers) == ("claude-code", False)
    assert "which you prefer" in route(prefers, [tool("claude-code", *failing), fine], NOW).selected.reason

    asked = route(Task(category="coding", asked_for="claude-code"), [tool("claude-code", *failing), fine], NOW)
    assert (asked.selected.id, asked.recommended_id) == ("claude-code", "codex")
    assert advice(tool("claude-code", *failing), replace(fine, denial="Denied.")) == ("claude-code", False)


def test_recent_runs_weigh_more():
    good, bad = [(0, True)] * 40, [(0, False)] * 40
    assert estimate(tally(good + bad), RULES).rate > 0.6 > 0.4 > estimate(tally(bad + good), RULES).rate


def test_the_interval_is_wilsons():
    found = estimate(
        tally([(0, True)]).model_copy(update={"weight": 263, "good_weight": 81}), RULES.model_copy(update={"z": 1.96})
    )
    assert (found.low, found.high) == (0.2553, 0.3662)


states = st.builds(
    Readiness,
    installed=st.just(True),
    healthy=st.sampled_from([True, True, True, False]),
    auth_class=st.sampled_from(["none", "api_key"]),
    destination=st.sampled_from(["local", "vendor"]),
    modes=st.sampled_from([{}, {"read-only": Mode(notices=("Mind.",))}, {"read-only": Mode(refusal="No.")}]),
)
pasts = st.tuples(st.integers(0, 80), st.integers(0, 80), st.sampled_from([0, 0, 400]))


@settings(max_examples=60)
@given(st.lists(st.tuples(states, pasts), min_size=5, max_size=5), st.sampled_from([None, "codex"]))
def test_any_decision_is_reproduced_from_what_is_stored_and_its_figures_can_be_hidden(drawn, asked_for):
    candidates = [replace(tool(name, *past), readiness=state) for name, (state, past) in zip(TOOLS, drawn, strict=True)]
    task = Task(category="coding", asked_for=asked_for)
    inputs = Inputs(task=task, candidates=candidates, at=NOW, rules=RULES)

    decision = inputs.decide()

    assert Inputs.model_validate_json(inputs.stored()).decide() == decision
    assert all(0 <= part <= 1 for each in decision.scores for _, part in each.parts)
    unlearned = route(task, [replace(each, tally=tally([])) for each in candidates], NOW).scores
    assert {each.id: each for each in decision.without_evidence().scores} == {each.id: each for each in unlearned}


@pytest.fixture(scope="module")
def simulation():
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/learning.py")))


@pytest.mark.parametrize("world", ["Default clearly worse", "The same, and the other has a far lower declared fit"])
def test_in_simulation_it_leaves_a_clearly_worse_default(simulation, world):
    results = [simulation.simulate(simulation.WORLDS[world], seed) for seed in range(6)]
    assert all(each.advice[-1] != simulation.DEFAULT for each in results)
    assert mean(each.regret for each in results) < results[0].fixed_regret / 2


@pytest.mark.parametrize(
    "world", ["Equal", "Equal, and the default is down for 40% of runs", "The same, but the other is never tried"]
)
def test_in_simulation_it_does_not_switch_on_noise_or_outages(simulation, world):
    days = [advised for seed in range(8) for advised in simulation.simulate(simulation.WORLDS[world], seed).advice]
    assert days.count(simulation.DEFAULT) > 0.98 * len(days)
