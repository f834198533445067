"""Times a proposal after 100,000 runs and after one: `python tests/support/isolate.py python benchmarks/long_past.py`.

The past is spread over five executors and all categories, and half of it has a label.
"""

from functools import partial
from random import Random
from typing import get_args

from harness import scratch_user, side_by_side, summary

from support.outcomes import add_past
from support.scene import start
from support.stand_in import StandIn
from waggle.executor import Category, Usage

RUNS = 100_000
TASK = "fix the billing export"
EXECUTORS = ("claude-code", "codex", "persona:coder", "persona:general-purpose", "persona:reviewer")


def first_run(user):
    StandIn(user)
    user.configure('[models.default]\nbase_url = "http://127.0.0.1:9/v1"\nmodel = "never-called"\n')
    return user.wait_for(start(user, TASK))


def past(chance):
    return {
        "executor_id": chance.choice(EXECUTORS),
        "category": chance.choice(get_args(Category)),
        "rating": chance.choice(["good", "good", "bad", None, None, None]),
        "seconds": chance.expovariate(1 / 60),
        "usage": Usage(input_tokens=chance.randrange(10**5), output_tokens=chance.randrange(10**3)),
    }


def main():
    chance = Random(1)
    with scratch_user() as new, scratch_user() as old:
        first_run(new)
        add_past(old, first_run(old), [past(chance) for _ in range(RUNS)])
        proposals = {
            "proposal, 1 run": partial(new.propose, TASK),
            f"proposal, {RUNS:,} runs": partial(old.propose, TASK),
        }
        stats = {f"stats, {RUNS:,} runs": lambda: old.api.get("/api/stats").raise_for_status()}
        for name, samples in (side_by_side(300, **proposals) | side_by_side(20, **stats)).items():
            print(f"{name:28}{summary(samples)}")


if __name__ == "__main__":
    main()
