"""Crashes the sidecar during writing runs, and times hooks under 20 runs and a cancel."""

import argparse
import random
import statistics
import uuid
from collections import Counter

from harness import scratch_user, sentences, side_by_side, spawn, summary, target

from support.crashes import BEHAVIOUR, crash_a_run
from support.hooked import HookedSession
from support.stand_in import StandIn
from support.user import eventually

RUNS = 20
CHATTY = """
while True:
    call = dict(type="tool_use", name="Read", input=dict(file_path="src/app.py"))
    emit(type="assistant", message=dict(content=[dict(type="text", text="Looking at it. " * 20), call]))
    emit(type="user", message=dict(content=[dict(type="tool_result", content="some source code\\n" * 200)]))
    time.sleep(0.5)
"""


def crash(times):
    chance = random.Random(1)
    with scratch_user() as user:
        claude = StandIn(user)
        user.commit("Start")
        claude.behave(BEHAVIOUR)
        statuses = Counter(crash_a_run(user, claude, chance.random() ** 2 * 3.5) for _ in range(times))
    print(f"{times} crashes with no double launch, stuck state, lost edit or orphan: {dict(statuses)}")


def time_under_load():
    with scratch_user() as user:
        user.configure(f"runs.at_once = {RUNS}")
        claude, session, text = StandIn(user), HookedSession(user), sentences(seed=5)
        claude.behave(CHATTY)
        user.remember("Warm the sidecar up")

        def hook():
            spawn(
                session.argv,
                user.env,
                session.payload("Stop", prompt_id=str(uuid.uuid4()), last_assistant_message=next(text)),
            )

        idle = side_by_side(300, hook=hook)["hook"]
        runs = [user.confirm(user.propose("fix the exporter"))["run"] for _ in range(RUNS)]
        eventually(lambda: len(claude.starts) == RUNS)
        busy = side_by_side(300, hook=hook)["hook"]
        cancels = side_by_side(RUNS - 2, cancel=lambda: user("runs", "cancel", runs.pop()["id"]))["cancel"]
    print(f"{'hook, idle':32}{summary(idle)}")
    print(f"{f'hook, with {RUNS} runs':32}{summary(busy)}   {statistics.median(busy) / statistics.median(idle):.2f}x")
    print(f"{'waggle runs cancel':32}{summary(cancels)}")
    target(f"a hook under {RUNS} runs, against idle", statistics.median(busy) / statistics.median(idle), at_most=2)
    target("ms to cancel a run", statistics.median(cancels), at_most=1000)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crashes", type=int, default=100)
    options = parser.parse_args()
    time_under_load()
    crash(options.crashes)
