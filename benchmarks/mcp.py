"""Measures the MCP relay as a client meets it, with the sidecar running."""

import statistics
import subprocess
import sys
import time

import psutil
from harness import add_notes, scratch_user, sentences, side_by_side, summary, target

from support.mcp_pipe import Pipe, request, tool_call

NOTES = 5000
INITIALIZE = request(1, "initialize", protocolVersion="2025-11-25")


def start_ms(user):
    started_s = time.perf_counter()
    with Pipe(user, "--tool", "codex") as pipe:
        assert "result" in pipe.ask(INITIALIZE)
        return (time.perf_counter() - started_s) * 1000


def main():
    text = sentences(seed=4)
    with scratch_user() as user:
        user.use_embedding_model()
        user.commit("Start")
        add_notes(user, text, NOTES)
        user.wait_until_indexed()

        bare = side_by_side(50, python=lambda: subprocess.run([sys.executable, "-c", "pass"], env=user.env))
        print(f"{'python -c pass':36}{summary(bare['python'])}")
        target("ms for the relay to start", statistics.median(start_ms(user) for _ in range(50)), at_most=150)

        with Pipe(user, "--tool", "codex") as pipe:

            def recall():
                assert "<waggle-memory" in str(pipe.ask(tool_call(2, "recall", query=next(text))))

            print(f"{f'recall from {NOTES:,} notes':36}{summary(side_by_side(200, recall=recall)['recall'])}")
            relay = psutil.Process(pipe.process.pid)
            print(f"{'relay after those calls':36}{relay.memory_info().rss / 1e6:.1f} MB")
            user.kill_sidecar()
            pipe.ask(INITIALIZE)
            target("MB of the relay, after it has started a sidecar", relay.memory_info().rss / 1e6, at_most=25)


if __name__ == "__main__":
    main()
