"""Times what a workflow adds to its steps, on a persona against the scripted model."""

import json
import statistics
import time
from datetime import datetime

from harness import scratch_user, summary, target

from support.chat_model import ChatModel, Dribble
from support.model_server import Say

CHAIN, FAN = 20, 8


def run(user, steps):
    source = json.dumps({"name": "timed", "steps": [{"task": "Sum it up", "role": "summarizer", **s} for s in steps]})
    proposal = user.post("/api/workflow-proposals", workspaceId=user.workspace_id, source=source)
    started_s = time.perf_counter()
    user.post(f"/api/workflow-proposals/{proposal['id']}/confirm", 202)
    path = f"/api/workflows/{proposal['id']}"
    user.api.get(f"{path}/events")
    elapsed_ms = (time.perf_counter() - started_s) * 1000
    workflow = user.api.get(path).json()["workflow"]
    assert workflow["status"] == "completed", workflow
    return elapsed_ms, workflow


def overhead_per_step(user):
    """From the confirmation to the end of a chain, less the time in which one of its runs existed."""
    chain = [{"name": f"s{number}", "contextFrom": [f"s{number - 1}"] if number else []} for number in range(CHAIN)]
    elapsed_ms, workflow = run(user, chain)
    for step in workflow["steps"]:
        record = user.api.get(f"/api/runs/{step['runId']}").json()["run"]
        lasted = datetime.fromisoformat(record["endedAt"]) - datetime.fromisoformat(record["createdAt"])
        elapsed_ms -= lasted.total_seconds() * 1000
    return elapsed_ms / CHAIN


def main():
    with scratch_user() as user, ChatModel() as model:
        user.configure(f"runs.at_once = {FAN}\n{model.table(local=True)}")
        model.socket.listen(4 * FAN)  # A connection over the default backlog of 5 is tried again only after a second.
        user.commit("Start")
        user.remember("Warm the secret rules up")

        def fan(width=FAN):
            return run(user, [{"name": f"s{number}"} for number in range(width)])[0]

        model.play(Dribble(words=1, pause_s=0.5))  # It pauses after the word, and again before it hangs up.
        print(f"{f'{FAN} steps of 1 s, first workflow':36}{fan():14.1f} ms")
        target(f"s for {FAN} steps of 1 s", statistics.median(fan() for _ in range(10)) / 1000, at_most=2)
        print(f"{'1 step of 1 s':36}{summary([fan(1) for _ in range(5)])}")
        model.play(Say())
        target("ms added to a step", statistics.median(overhead_per_step(user) for _ in range(10)), at_most=50)


if __name__ == "__main__":
    main()
