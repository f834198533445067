"""Times the main job: `python tests/support/isolate.py python benchmarks/main_job.py`.

The frames are seeded nonsense with the word frequencies of real text, so nothing can have been tuned to them.
"""

import os
import statistics
import subprocess
import sys

from harness import scratch_user, sentences, side_by_side, summary, target

from support.model_server import ModelServer
from support.vendors import INSTALLERS

FRAMES = 10_000
BARE = {
    "claude-code": ["claude", "-p", "--output-format", "stream-json", "--verbose"],
    "codex": ["codex", "exec", "--json", "-s", "read-only", "-"],
}


def time_start_up(user):
    def python():
        subprocess.run([sys.executable, "-c", "pass"], env=user.env, check=True)

    timed = side_by_side(30, **{"waggle --help": lambda: user("--help"), "python -c pass": python})
    for name, samples in timed.items():
        print(f"{name:42}{summary(samples)}")
    target("ms for waggle --help", statistics.median(timed["waggle --help"]), at_most=100)


def time_proposals(user, text):
    sent = []

    def over_http():
        sent.append(len(user.propose(next(text), env=user.env)["egress"]["items"]))

    contenders = {"proposal over HTTP": over_http, "waggle propose": lambda: user("propose", next(text))}
    timed = side_by_side(100, **contenders)
    for name, samples in timed.items():
        print(f"{f'{name}, {FRAMES:,} frames':42}{summary(samples)}")
    print(f"  with {statistics.mean(sent):.1f} frames in the brief on average")
    target(f"ms for a proposal at {FRAMES:,} frames", statistics.median(timed["proposal over HTTP"]), at_most=50)


def time_runs(user, tool, text):
    def bare():
        subprocess.run(
            BARE[tool], input=next(text), env=user.env, cwd=user.project, capture_output=True, text=True, check=True
        )

    samples = side_by_side(15, bare=bare, supervised=lambda: user("run", next(text), "--executor", tool, "--yes"))
    for name in samples:
        print(f"{f'{tool}, {name}':42}{summary(samples[name])}")
    added_ms = statistics.median(samples["supervised"]) - statistics.median(samples["bare"])
    target(f"ms added to a run of {tool}", added_ms, at_most=300)


def main():
    os.environ["CI"] = "true"  # A missing component is an error here.
    text = sentences(seed=2)
    with scratch_user() as user, ModelServer() as model:
        user.use_embedding_model()
        for install in INSTALLERS.values():
            user.env |= install(user.home, user.bin, model)
        user.commit("Start", {"CLAUDE.md": "Be terse.", "AGENTS.md": "Be terse."})
        time_start_up(user)
        for _ in range(FRAMES // 1000):
            frames = [{"content": f"{next(text)} {next(text)}"} for _ in range(1000)]
            user.post("/api/memory/frames", 201, workspaceId=user.workspace_id, frames=frames)
        user.wait_until_indexed()
        time_proposals(user, text)
        for tool in INSTALLERS:
            time_runs(user, tool, text)


if __name__ == "__main__":
    main()
