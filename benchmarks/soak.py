"""100,000 hook events, 500 runs and 200 dropped streams, in ten rounds: what does the sidecar hold after each?

One event in a hundred comes from a real hook process. The rest are written to the hook's socket as it would write them.
"""

import argparse
import contextlib
import os
import socket
import sqlite3
import struct
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from harness import add_notes, family, scratch_user, sentences, spawn, target

from support.hooked import HookedSession
from support.scene import start
from support.stand_in import StandIn
from support.user import eventually
from waggle.config import Retention

ROUNDS, EVENTS, RUNS, STREAMS = 10, 10_000, 50, 20
SETTLED = 3
"""Caches have filled by the end of this round."""
AGENT = """
for step in range(20):
    say(f"Step {step} of the work. " * 20)
if "worktree" in os.getcwd():
    open("new.py", "w").write("value = 1")
subprocess.Popen(["sleep", "600"], start_new_session=True)
finish(f"Finished {uuid.uuid4()}.")
"""
STREAM_PATHS = ("/api/waggle/stream", "/api/notifications/stream", "/page/stream")


def session_events(text):
    """Fifty to a session."""
    yield "SessionStart", {"source": "startup"}
    for _ in range(6):
        yield "UserPromptSubmit", {"prompt": next(text)}
        for event in ("PreToolUse", "PostToolUse") * 3:
            yield event, {"tool_name": "Bash", "tool_input": {"command": next(text)}}
        yield "Stop", {"last_assistant_message": " ".join(islice(text, 5))}
    yield "SessionEnd", {}


def fire_hooks(user, text):
    for _ in range(EVENTS // 50):
        session = HookedSession(user)
        for event, fields in session_events(text):
            step = uuid.uuid4()
            payload = session.payload(event, prompt_id=str(step), tool_use_id=str(step), **fields)
            if step.int % 100 == 0:
                spawn(session.argv, user.env, payload)
                continue
            variables = (f"{name}={value}" for name, value in user.env.items())
            head = "\0".join(["claude-code", str(time.time_ns() // 1000), str(os.getpid()), *variables]).encode()
            with socket.socket(socket.AF_UNIX) as sidecar:
                sidecar.connect(str(user.waggle_home / "hook.sock"))
                sidecar.sendall(b"%d %d\n" % (len(head), len(payload)) + head + payload)
                assert sidecar.makefile("rb").read().startswith(b"+"), "an event was not stored"


def run_once(user, number):
    writes = number % 5 == 0
    run = user.wait_for(start(user, "fix the exporter", access="workspace-write" if writes else "read-only"))
    assert run["status"] == "completed", run
    if writes:
        user.post(f"/api/runs/{run['id']}/discard")


@contextlib.contextmanager
def dropped_streams(user):
    """Their readers never read. Then half of them hang up, and half vanish with a reset."""
    with contextlib.ExitStack() as stack:
        for number in range(STREAMS):
            reader = stack.enter_context(socket.create_connection(("127.0.0.1", user.api.base_url.port)))
            reader.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", number % 2, 0))
            head = f"GET {STREAM_PATHS[number % len(STREAM_PATHS)]} HTTP/1.1\r\nHost: localhost\r\n"
            reader.sendall(f"{head}Authorization: {user.api.headers['Authorization']}\r\n\r\n".encode())
            assert reader.recv(12) == b"HTTP/1.1 200"
        yield


def weigh(user, pid):
    sidecar, *children = family(pid)
    with contextlib.closing(sqlite3.connect(user.waggle_home / "waggle.db")) as store:
        pages, free, size = (
            store.execute(f"PRAGMA {each}").fetchone()[0] for each in ("page_count", "freelist_count", "page_size")
        )
    files = [each for each in user.waggle_home.rglob("*") if each.is_file() and "cache" not in each.parts]
    return {
        "MB resident": sidecar.memory_info().rss / 1e6,
        "open files": sidecar.num_fds(),
        "threads": sidecar.num_threads(),
        "children": len(children),
        "MB stored": (pages - free) * size / 1e6,
        "MB on disk": sum(each.stat().st_size for each in files) / 1e6,
        "files": len(files),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep-s", type=float, default=20, help="the retention of logs, receipts' text and excerpts")
    options = parser.parse_args()
    text, rounds = sentences(seed=9), []
    with scratch_user() as user, ThreadPoolExecutor(4) as pool:
        user.configure("".join(f"retention.{name} = {options.keep_s / 86400}\n" for name in Retention.model_fields))
        StandIn(user).behave(AGENT)
        user.commit("Start")
        add_notes(user, text, 1000)
        pid = user.json("status")["pid"]
        for number in range(1, ROUNDS + 1):
            with dropped_streams(user):
                runs = pool.map(lambda each: run_once(user, each), range(RUNS))
                fire_hooks(user, text)
                list(runs)
            eventually(lambda: len(family(pid)) == 1)
            time.sleep(4)
            rounds.append(weigh(user, pid))
            print(f"{number:2}  " + ", ".join(f"{value:,.0f} {name}" for name, value in rounds[-1].items()), flush=True)
        assert "Traceback" not in (user.waggle_home / "sidecar.log").read_text()
        with contextlib.closing(sqlite3.connect(user.waggle_home / "waggle.db")) as store:
            sql = "SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_schema USING (name) GROUP BY 1 ORDER BY 2 DESC"
            print(
                "MB by table:", ", ".join(f"{name} {size / 1e6:.1f}" for name, size in store.execute(sql).fetchmany(8))
            )
    for name, slack in {"MB resident": 10, "open files": 10, "threads": 5, "files": 0}.items():
        target(f"{name} gained since round {SETTLED}", rounds[-1][name] - rounds[SETTLED - 1][name], at_most=slack)


if __name__ == "__main__":
    main()
