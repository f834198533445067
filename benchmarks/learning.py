"""Regret of the router's advice in a seeded simulation: `python benchmarks/learning.py [SEEDS]`.

A simulated user gives coding tasks to the real executors' profiles. The real `label_of` labels each run, the real
`tally` weighs the labels and the real `route` advises, afresh each morning. Only how good each executor is, and what
the user does, is made up. Regret is how many more of 100 tasks would fail by following the advice than by following
an oracle that knows the true rates. The fixed rules are the same router with no history.
"""

import statistics
import sys
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from itertools import pairwise
from random import Random

from waggle.executor import Failure, Readiness
from waggle.routing.gates import Candidate, Observation, Task
from waggle.routing.learning import WINDOW, tally
from waggle.routing.router import route
from waggle.runs.labels import label_of
from waggle.runs.lifecycle import Evidence, Run
from waggle.tools import find_tool

DAYS, TASKS_A_DAY = 360, 5
TASK, NOW = Task(category="coding"), datetime(2026, 1, 1, tzinfo=UTC)
READY = Readiness(installed=True, healthy=True, authenticated=True, auth_class="api_key", destination="vendor")
DEFAULT = "claude-code"


@dataclass(frozen=True)
class Habits:
    """Shares of runs. With these, about half of all runs get a label."""

    tries_other: float = 0.15
    verifies: float = 0.25
    settles: float = 0.30
    rates_good: float = 0.05
    rates_bad: float = 0.15
    """People complain more readily than they praise."""
    verifier_errs: float = 0.10
    user_errs: float = 0.05


@dataclass(frozen=True)
class World:
    default: float
    other: float
    """How often the work of each is really good."""
    rival: str = "codex"
    habits: Habits = Habits()
    default_later: float | None = None
    """From the middle of the period on."""
    default_outages: float = 0.05

    def rates(self, day):
        changed = self.default_later is not None and day >= DAYS / 2
        return {DEFAULT: self.default_later if changed else self.default, self.rival: self.other}


SELDOM = Habits(verifies=0.1, settles=0.1, rates_good=0.02, rates_bad=0.06)
WORLDS = {
    "Default clearly worse": World(0.5, 0.85),
    "The same, and the other has a far lower declared fit": World(0.5, 0.85, "hermes"),
    "The same, but a fifth of runs get a label": World(0.5, 0.85, habits=SELDOM),
    "The same, but the other is never tried": World(0.5, 0.85, habits=Habits(tries_other=0)),
    "Default somewhat worse": World(0.65, 0.85),
    "Default slightly worse": World(0.75, 0.8),
    "Default falls to 0.4 on day 180": World(0.85, 0.75, default_later=0.4),
    "Default recovers to 0.9 on day 180": World(0.4, 0.7, default_later=0.9),
    "Equal": World(0.75, 0.75),
    "Equal, and the default is down for 40% of runs": World(0.75, 0.75, default_outages=0.4),
    "Equal and poor": World(0.4, 0.4),
    "Default slightly better": World(0.8, 0.75),
    "Default clearly better": World(0.85, 0.5),
}


@dataclass(frozen=True)
class Result:
    advice: list[str]
    """For each day."""
    regret: float
    fixed_regret: float
    labelled: float

    @property
    def switch_day(self):
        return next((day for day, advised in enumerate(self.advice) if advised != DEFAULT), None)


def simulate(world, seed):
    chance, history, advice = Random(seed), defaultdict(list), []
    candidates = [Candidate(find_tool(name).adapter.profile, READY, Observation()) for name in world.rates(0)]
    for day in range(DAYS):
        tallied = [replace(each, tally=_tally(history[each.profile.id], day)) for each in candidates]
        advice.append(advised := route(TASK, tallied, NOW).selected.id)
        (other,) = world.rates(day).keys() - {advised}
        for _ in range(TASKS_A_DAY):
            used = other if chance.random() < world.habits.tries_other else advised
            is_down = chance.random() < (world.default_outages if used == DEFAULT else World.default_outages)
            if label := _label(chance, world.habits, chance.random() < world.rates(day)[used], is_down):
                history[used].append((day, label.good))
    fixed = [route(TASK, candidates, NOW).selected.id] * DAYS
    labelled = sum(map(len, history.values())) / (DAYS * TASKS_A_DAY)
    return Result(advice, _regret(world, advice), _regret(world, fixed), labelled)


def _tally(labels, today):
    return tally([(today - day, good) for day, good in reversed(labels[-WINDOW:])])


def _label(chance, habits, good, is_down):
    good = good and not is_down
    seems_good = good != (chance.random() < habits.user_errs)
    passes = good != (chance.random() < habits.verifier_errs)
    rates = chance.random() < (habits.rates_good if seems_good else habits.rates_bad)
    return _label_of(
        is_down,
        ("good" if seems_good else "bad") if rates else None,
        ("applied" if seems_good else "discarded") if chance.random() < habits.settles else None,
        passes if chance.random() < habits.verifies else None,
    )


@cache
def _label_of(is_down, rating, fate, passes):
    evidence = [] if passes is None else [Evidence(command="test", passed=passes, exit_code=int(not passes), output="")]
    ending = (
        {"status": "failed", "failure": Failure(kind="provider", message="")} if is_down else {"status": "completed"}
    )
    return label_of(Run.model_construct(**ending, rating=rating, fate=fate, evidence=evidence, started_at=NOW))


def _regret(world, advice):
    rates = map(world.rates, range(DAYS))
    return 100 * statistics.mean(max(each.values()) - each[name] for each, name in zip(rates, advice, strict=True))


def report(name, world, seeds):
    results = [simulate(world, seed) for seed in seeds]
    regrets = [each.regret for each in results]
    days = [each.switch_day for each in results if each.switch_day is not None]
    changes = statistics.mean(sum(one != two for one, two in pairwise(each.advice)) for each in results)
    cells = [
        name,
        f"{world.default} / {world.other}",
        f"{statistics.mean(each.labelled for each in results):.0%}",
        f"{results[0].fixed_regret:.1f}",
        f"{statistics.mean(regrets):.1f} ± {1.96 * statistics.stdev(regrets) / len(regrets) ** 0.5:.1f}",
        f"{len(days) / len(results):.1%}",
        f"{statistics.median(days):.0f}" if days else "-",
        f"{statistics.mean(1 - each.advice.count(DEFAULT) / DAYS for each in results):.1%}",
        f"{sum(each.advice[-1] != DEFAULT for each in results) / len(results):.1%}",
        f"{changes:.2f}",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    seeds = range(1000, 1000 + int(sys.argv[1] if len(sys.argv) > 1 else 200))
    print(f"{len(seeds)} seeds, {DAYS} days, {TASKS_A_DAY} tasks a day. The oracle's regret is 0.\n")
    print("| World | True rates | Labelled | Regret, fixed | Regret, learning | Ever switches | Median day |", end="")
    print(" Days switched | Switched at the end | Changes of advice |\n" + "|---" * 10 + "|")
    for name, world in WORLDS.items():
        report(name, world, seeds)


if __name__ == "__main__":
    main()
