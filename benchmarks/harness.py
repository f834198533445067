"""What the benchmarks share. They use the tests' scratch user and components, so run `scripts/test` once first."""

import math
import os
import random
import re
import signal
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from pydoc_data.topics import topics

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.components import ROOT
from support.user import User


@contextmanager
def scratch_user():
    with tempfile.TemporaryDirectory(dir=ROOT, prefix="bench-") as folder:
        user = User(Path(folder))
        try:
            yield user
        finally:
            user.kill_sidecar(signal.SIGTERM)


def sentences(seed):
    """Endless sentences over the vocabulary of Python's own reference, each word as common as it is there."""
    words = re.findall(r"[A-Za-z_]{2,}", " ".join(topics.values()))
    chance = random.Random(seed)
    while True:
        yield " ".join(chance.choices(words, k=chance.randint(6, 18))).capitalize() + "."


def add_notes(user, text, count):
    for _ in range(count // 1000):
        frames = [{"content": next(text)} for _ in range(1000)]
        user.post("/api/memory/frames", 201, workspaceId=user.workspace_id, frames=frames)


def side_by_side(rounds, **contenders):
    """Milliseconds per call of each contender. They take turns, so that a busy spell hits them all alike."""
    samples = {name: [] for name in contenders}
    for number in range(-2, rounds):  # The first two rounds warm up.
        for name, call in contenders.items():
            started_s = time.perf_counter()
            call()
            if number >= 0:
                samples[name].append((time.perf_counter() - started_s) * 1000)
    return samples


def summary(samples):
    return f"median {statistics.median(samples):7.1f} ms   p95 {statistics.quantiles(samples, n=20)[-1]:7.1f} ms"


def timed_ms(call):
    started_s = time.perf_counter()
    call()
    return (time.perf_counter() - started_s) * 1000


def spawn(argv, env, data):
    """With as little of our own overhead as Python allows."""
    theirs, ours = os.pipe()
    os.write(ours, data)
    os.close(ours)
    redirections = [(os.POSIX_SPAWN_DUP2, theirs, 0), (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    os.waitpid(os.posix_spawn(argv[0], argv, env, file_actions=redirections), 0)
    os.close(theirs)


def family(pid):
    """The sidecar and its children."""
    sidecar = psutil.Process(pid)
    return [sidecar, *sidecar.children(recursive=True)]


def resident_mb(pid):
    total = 0
    for process in family(pid):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6


def target(name, measured, *, at_most=math.inf, at_least=-math.inf):
    """`everything.py` gathers these lines."""
    aim = f"at most {at_most:g}" if at_most < math.inf else f"at least {at_least:g}"
    print(f"{'HOLDS ' if at_least <= measured <= at_most else 'MISSED'}  {name}: {measured:.3g} ({aim})", flush=True)
