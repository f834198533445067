"""Times import, search and the prompt hook as whole processes, side by side with deja-vu, and weighs the sidecar.

Both get the same generated Claude Code history of one project. It has no tool calls, which only deja-vu would index.
"""

import argparse
import contextlib
import itertools
import json
import random
import statistics
import subprocess
import threading
import time
import uuid
from datetime import timedelta
from pathlib import Path

from harness import add_notes, family, resident_mb, scratch_user, sentences, side_by_side, target, timed_ms

from support.histories import LONG_AGO, as_lines, project_folder, write
from support.hooked import HookedSession
from support.user import WAGGLE, eventually

NOTES = 5000
ROUNDS = 40
IDLE_S = 30
CODE = "```python\ndef {0}_{1}(self, {2}):\n    return self.{1}Cache.get({2})\n```"


def write_history(user, messages):
    """Sessions of 10 to 190 messages over a year: short prompts, longer answers, and some code. Returns the bytes."""
    chance, text = random.Random(1), sentences(seed=1)

    def new_id():
        return str(uuid.UUID(int=chance.getrandbits(128), version=4))

    def message(role):
        if role == "user":
            return {"role": role, "content": " ".join(itertools.islice(text, chance.randint(1, 3)))}
        said = " ".join(itertools.islice(text, 1 + int(chance.expovariate(1 / 6))))
        if chance.random() < 0.2:
            said += f"\n\nIn src/{chance.choice(words := next(text).split()[:-1])}.py:\n\n{CODE.format(*words)}"
        usage = {"input_tokens": 100, "cache_read_input_tokens": 40_000, "output_tokens": len(said) // 4}
        content = [{"type": "text", "text": said}]
        return {"id": f"msg_{new_id()}", "role": role, "model": "claude-opus-5", "content": content, "usage": usage}

    written = size = 0
    while written < messages:
        session_id, length = new_id(), min(2 * chance.randint(5, 95), messages - written)
        shared = {"isSidechain": False, "cwd": str(user.project), "sessionId": session_id, "gitBranch": "main"}
        rows, parent = [], None
        for number, role in zip(range(written, written + length), itertools.cycle(["user", "assistant"]), strict=False):
            at = (LONG_AGO + timedelta(days=300) * (number / messages)).strftime("%Y-%m-%dT%H:%M:%S.000Z")
            row = {"parentUuid": parent, "type": role, "message": message(role), "uuid": (parent := new_id())}
            rows.append(row | {"timestamp": at} | shared)
        size += write(project_folder(user, user.project) / f"{session_id}.jsonl", as_lines(rows)).stat().st_size
        written += length
    return size


def cpu_s(pid):
    return sum(sum(process.cpu_times()[:4]) for process in family(pid))


@contextlib.contextmanager
def sampling(measure, every_s):
    samples, done = [], threading.Event()

    def keep_sampling():
        while not done.wait(every_s):
            samples.append(measure())

    (thread := threading.Thread(target=keep_sampling)).start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()


def compare(name, ours_ms, peers_ms, aim):
    print(f"{name:32}{ours_ms:10,.0f} ms{peers_ms:10,.0f} ms{ours_ms / peers_ms:8.2f}x", flush=True)
    target(f"{name}, against deja-vu", ours_ms / peers_ms, at_most=aim)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="the deja binary")
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--hooks", action="store_true", help="send a prompt hook twice a second during the import")
    parser.add_argument("--only-import", action="store_true")
    parser.add_argument("--no-idle", action="store_true", help="do not wait for every frame to be embedded")
    options = parser.parse_args()
    text, peer = sentences(seed=2), options.peer.resolve()
    with scratch_user() as user:

        def run(*argv, stdin=b""):
            return subprocess.run(argv, input=stdin, cwd=user.project, env=user.env, capture_output=True, check=True)

        user.use_embedding_model()
        user.commit("Start")
        size = write_history(user, options.messages)
        print(f"{options.messages:,} messages, {size / 1e6:,.0f} MB\n{'':32}{'Waggle':>13}{'deja-vu':>13}")
        peers_import_ms = timed_ms(lambda: run(peer, "index"))

        session = HookedSession(user)
        user.remember("The secret rules are loaded.")
        pid = user.json("status")["pid"]
        user.wait_until_indexed()
        with sampling(lambda: resident_mb(pid), 0.1) as memory:
            with sampling(lambda: options.hooks and timed_ms(lambda: session.prompt(next(text))), 0.5) as hooks:
                import_ms = timed_ms(lambda: run(WAGGLE, "import", "--yes"))
            compare("Import until searchable", import_ms, peers_import_ms, 0.7)
            target("MB while importing", max(memory), at_most=300)
            if any(hooks):
                print(f"  {len(hooks)} hooks: median {statistics.median(hooks):.0f} ms, slowest {max(hooks):.0f} ms")
            memory.clear()
            if (user.waggle_home / "spool").exists():
                print("  Some hooks got no answer in time, and spooled their event")
            if options.only_import:
                return

            add_notes(user, text, NOTES)
            if not options.no_idle:
                eventually(lambda: not user.json("status")["indexing"]["pending"] or time.sleep(5), timeout_s=36_000)

            def queries(words):
                return (" ".join(each[:-1].lower().split()[1 : words + 1]) for each in sentences(seed=3))

            def search(words, wording):
                ours, theirs = (map(wording.format, queries(words)) for _ in range(2))
                samples = side_by_side(
                    ROUNDS,
                    ours=lambda: run(WAGGLE, "recall", next(ours)),
                    peer=lambda: run(peer, "search", next(theirs)),
                )
                return map(statistics.median, samples.values())

            assert user.recall(next(queries(4))) and run(peer, next(queries(4))).stdout, "a search found nothing"
            compare("CLI search, four words", *search(4, "{}"), 0.4)
            compare("CLI search, a question", *search(10, "why did we {}?"), 0.4)

            def prompt(argv, prompts):
                step = str(uuid.uuid4())
                run(*argv, stdin=session.payload("UserPromptSubmit", prompt=next(prompts), prompt_id=step))

            ours, theirs = queries(12), queries(12)
            hook = side_by_side(
                ROUNDS, ours=lambda: prompt(session.argv, ours), peer=lambda: prompt([peer, "hook-prompt"], theirs)
            )
            compare(f"Prompt hook, {NOTES:,} notes", *map(statistics.median, hook.values()), 0.5)
            assert json.loads(run(WAGGLE, "receipts", "--json").stdout)["receipts"], "no hook recalled anything"
        target("MB while searching after the import", max(memory), at_most=300)

        if not options.no_idle:
            with contextlib.suppress(AssertionError):  # Children that stay are weighed.
                eventually(lambda: len(family(pid)) == 1 or time.sleep(5), timeout_s=900)
            before_s = cpu_s(pid)
            time.sleep(IDLE_S)
            print(f"Idle: {resident_mb(pid):.0f} MB, {(cpu_s(pid) - before_s) / IDLE_S:.2%} of a core")


if __name__ == "__main__":
    main()
