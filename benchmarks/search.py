"""Times search and the prompt hook in a large workspace, and weighs the sidecar: `search.py [--frames N]`.

Embedding that many frames takes a quarter of an hour per 100,000. So after the figures for a backlog, the sidecar is
stopped and the excerpts that still wait are given random vectors.
"""

import argparse
import os
import signal
import sqlite3
import sys
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

from harness import family, resident_mb, scratch_user, sentences, side_by_side, spawn, summary, target, timed_ms
from hooks import NOTES

from support.hooked import HookedSession
from support.user import eventually

TEXT = sentences(seed=7)
START = datetime(2024, 1, 1, tzinfo=UTC)


def frame(number, total):
    if number % (total // NOTES) == 0:
        return {"content": next(TEXT), "createdAt": (START + timedelta(minutes=number)).isoformat()}
    return {
        "content": " ".join(next(TEXT) for _ in range(1 + number % 7)),
        "kind": "excerpt",
        "sessionId": str(number // 50),
        "createdAt": (START + timedelta(minutes=number)).isoformat(),
    }


def search(user):
    return user.post("/api/memory/search", workspaceId=user.workspace_id, query=next(TEXT))["results"]


def once(name, call):
    print(f"  {name:30}{timed_ms(call):7.1f} ms")


def pid_of(user):
    return user.api.get("/api/status").json()["pid"]


def compare(user, prompt):
    bare = [sys.executable, "-I", "-S", "-c", "pass"]
    contenders = {
        "python -I -S -c pass": lambda: spawn(bare, user.env, b""),
        "prompt hook": prompt,
        "search over HTTP": lambda: search(user),
    }
    for name, samples in side_by_side(100, **contenders).items():
        print(f"  {name:30}{summary(samples)}")
    target("MB at work", resident_mb(pid_of(user)), at_most=300)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=100_000)
    total = parser.parse_args().frames
    with scratch_user() as user:
        user.use_embedding_model()
        session = HookedSession(user)

        def prompt():
            payload = session.payload("UserPromptSubmit", prompt=next(TEXT), prompt_id=os.urandom(8).hex())
            spawn(session.argv, user.env, payload)

        for start in range(0, total, 1000):
            frames = [frame(number, total) for number in range(start, start + 1000)]
            user.post("/api/memory/frames", 201, workspaceId=user.workspace_id, frames=frames)
        print("With a backlog to embed")
        once("first search", lambda: search(user))
        once("status", lambda: user.api.get("/api/status"))
        compare(user, prompt)
        eventually(lambda: user.api.get("/api/status").json()["indexing"]["pending"] < total - NOTES, timeout_s=300)
        user.kill_sidecar(signal.SIGTERM)
        with closing(sqlite3.connect(user.waggle_home / "waggle.db")) as store, store:
            store.execute("UPDATE vectors SET vector = randomblob(384) WHERE vector IS NULL")
        user.wait_until_indexed()
        time.sleep(3 + total / 50_000)
        user.kill_sidecar(signal.SIGTERM)

        print("After a start, with all embedded")
        user.wait_until_indexed()
        once("first search", lambda: search(user))
        user.api.delete(f"/api/memory/frames/{search(user)[0]['id']}")
        once("search after a forget", lambda: search(user))
        print(f"  {'search over HTTP':30}{summary(side_by_side(100, search=lambda: search(user))['search'])}")
        print("Idle")
        eventually(lambda: len(family(pid_of(user))) == 1)
        (sidecar,) = family(pid_of(user))
        sidecar.cpu_percent()
        time.sleep(10)
        target("percent of a core when idle", sidecar.cpu_percent(), at_most=0.5)
        target("MB when idle", resident_mb(sidecar.pid), at_most=170)
        once("first prompt hook", prompt)
        print("In a session")
        time.sleep(1)
        compare(user, prompt)
        assert not (user.waggle_home / "spool").exists(), "some hooks got no answer"


if __name__ == "__main__":
    main()
