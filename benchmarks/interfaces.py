"""Times each feature through each interface that offers it, in a small workspace and a large one.

The text is drawn from a new seed at every run, so nothing can have been tuned to it. Search is by keyword and meaning.
"""

import argparse
import os
import secrets
import statistics
import uuid
from functools import partial
from itertools import count, islice
from unittest import mock

from harness import scratch_user, sentences, spawn, timed_ms

from support.hooked import HookedSession
from support.mcp_pipe import Pipe, tool_call
from support.outcomes import add_past, rated
from support.scene import start
from support.stand_in import StandIn
from support.user import eventually
from waggle.client import Client
from waggle.emitter import emit_signal

INTERFACES = ("CLI", "hook", "HTTP", "MCP", "page", "Python")
SIZES = {"Small": (100, 10), "Large": (100_000, 1000)}
"""Frames and signals, and runs. One frame in twenty is a note."""
ROUNDS, ENOUGH_MS = 15, 2000
TASK = "fix the billing export"


def fill(user, text, frames, runs):
    user.commit("Start", {"README.md": " ".join(islice(text, 50))})
    add_past(user, user.wait_for(start(user, TASK)), rated("claude-code", runs - runs // 4, runs // 4))
    for first in range(0, frames, 1000):
        batch = list(islice(text, min(frames, 1000)))
        turns = [{"content": each, "kind": "excerpt", "sessionId": f"{first}"} for each in batch]
        turns[::20] = [{"content": each} for each in batch[::20]]
        user.post("/api/memory/frames", 201, workspaceId=user.workspace_id, frames=turns)
        posts = [{"type": "broadcast", "subtype": "discovery", "content": {"topic": each}} for each in batch]
        user.post(f"/api/waggle-dance/signals?workspaceId={user.workspace_id}", 201, signals=posts)
    eventually(lambda: user.api.get("/api/status").json()["indexing"]["pending"] <= frames * 0.95, timeout_s=600)


def features(user, text, pipe):
    """For each, a call by interface. A pair is a step that is not timed, and the call, which takes its result."""
    here, session, python, numbers = (
        {"workspaceId": user.workspace_id},
        HookedSession(user),
        Client(user.project),
        count(),
    )
    workspace = f"/api/workspaces/{user.workspace_id}"

    def get(path):
        return lambda: user.api.get(path).raise_for_status()

    def page(screen):
        return lambda: user.api.get(f"/page/w/{user.workspace_id}/{screen.format(next(text))}").raise_for_status()

    def cli(*args):
        return lambda: user(*(each.format(next(text)) for each in args))

    def mcp(tool, *field):
        def call():
            assert not pipe.ask(tool_call(1, tool, **dict.fromkeys(field, next(text))))["result"].get("isError")

        return call

    def hook(event, **fields):
        def call():
            step, filled = str(uuid.uuid4()), {name: each.format(next(text)) for name, each in fields.items()}
            spawn(session.argv, user.env, session.payload(event, prompt_id=step, tool_use_id=step, **filled))

        return call

    def note():
        return user.post("/api/memory/frames", 201, **here, frames=[{"content": next(text)}])["frames"][0]["id"]

    def writing_run():
        return user.wait_for(start(user, TASK, access="workspace-write"))["id"]

    def backup():
        return user.json("backup", user.root / f"backup-{next(numbers)}")["path"]

    def document():
        (path := user.root / f"notes-{next(numbers)}.md").write_text("\n\n".join(islice(text, 100)))
        return path

    def signal():
        return {"type": "broadcast", "subtype": "discovery", "content": {"topic": next(text), **here}}

    return {
        "status": {"CLI": cli("status"), "HTTP": get("/api/status"), "page": page("home")},
        "remember": {
            "CLI": cli("remember", "{}"),
            "hook": hook("Stop", last_assistant_message="{}"),
            "HTTP": note,
            "MCP": mcp("remember", "text"),
            "Python": lambda: python.remember(next(text)),
        },
        "recall": {
            "CLI": cli("recall", "{}"),
            "hook": hook("UserPromptSubmit", prompt="{}"),
            "HTTP": lambda: user.post("/api/memory/search", **here, query=next(text)),
            "MCP": mcp("recall", "query"),
            "page": page("memory?q={}"),
            "Python": lambda: python.recall(next(text)),
        },
        "list notes": {"CLI": cli("notes"), "HTTP": get(f"{workspace}/notes"), "page": page("memory")},
        "correct a note": {
            "CLI": (note, lambda frame: user("notes", "correct", frame, next(text))),
            "HTTP": (note, lambda frame: user.post(f"/api/memory/frames/{frame}/correct", 201, content=next(text))),
        },
        "forget a note": {
            "CLI": (note, lambda frame: user("forget", frame, "--yes")),
            "HTTP": (note, lambda frame: user.api.delete(f"/api/memory/frames/{frame}").raise_for_status()),
        },
        "import a document": {"CLI": (document, lambda path: user("import", path, "--yes"))},
        "review": {"CLI": cli("review", "--json"), "HTTP": get("/api/review"), "page": page("memory?tab=review")},
        "export": {"CLI": cli("export"), "HTTP": get(f"/api/memory/export?workspaceId={user.workspace_id}")},
        "back up": {"CLI": backup},
        "post a signal": {
            "hook": hook("PreToolUse", tool_name="{}"),
            "HTTP": lambda: user.post("/api/waggle-dance/signal", 201, **signal()),
            "MCP": mcp("emit_signal", "content"),
            "Python": lambda: emit_signal(**signal())["id"],
        },
        "read the feed": {
            "CLI": cli("feed", "--no-follow"),
            "HTTP": get("/api/waggle/signals"),
            "MCP": mcp("signals"),
            "page": page("activity"),
        },
        "hive query": {
            "CLI": cli("feed", "about", "{}"),
            "HTTP": lambda: user.post("/api/waggle-dance/hive-query", **here, topic=next(text)),
        },
        "propose": {
            "CLI": cli("propose", "{}"),
            "HTTP": lambda: user.propose(next(text)),
            "MCP": mcp("propose_task", "task"),
            "page": (lambda: user.propose(next(text))["routeDecisionId"], lambda each: page(f"ask?proposal={each}")()),
            "Python": lambda: python.propose(next(text)),
        },
        "run a stand-in agent": {
            "CLI": cli("run", TASK, "--yes"),
            "HTTP": lambda: user.wait_for(start(user, TASK)),
            "Python": lambda: python.wait(python.confirm(python.propose(TASK)["routeDecisionId"])["id"]),
        },
        "run it in a worktree": {"CLI": cli("run", TASK, "--write", "--yes"), "HTTP": writing_run},
        "show its changes": {
            "CLI": (writing_run, lambda run: user("runs", "diff", run)),
            "HTTP": (writing_run, lambda run: get(f"/api/runs/{run}/diff")()),
            "page": (writing_run, lambda run: page(f"_diff?id={run}")()),
        },
        "discard them": {"CLI": (writing_run, lambda run: user("runs", "discard", run, "--yes"))},
        "hand a session over": {
            "CLI": cli("handoff", "--session", session.fields["session_id"], "--to", "claude-code", "--yes")
        },
        "list runs": {"CLI": cli("runs", "list"), "HTTP": get("/api/runs"), "page": page("room")},
        "stats": {"CLI": cli("stats"), "HTTP": get("/api/stats"), "page": page("stats")},
        "receipts": {"CLI": cli("receipts"), "HTTP": get("/api/receipts?limit=50"), "page": page("privacy")},
        "verify them": {"CLI": cli("receipts", "verify"), "HTTP": get("/api/receipts/verify")},
        "policy": {"CLI": cli("policy", "show"), "HTTP": get(f"{workspace}/policy")},
        "skills": {"CLI": cli("skills"), "HTTP": get(f"{workspace}/skills"), "MCP": mcp("list_skills")},
        "mail": {"MCP": mcp("check_agent_messages")},
        "auto mode": {"CLI": cli("auto"), "HTTP": get("/api/auto")},
        "schedules": {"CLI": cli("schedule", "list"), "HTTP": get("/api/schedules")},
        "detect tools": {"CLI": cli("tools"), "HTTP": get("/api/tools/detect"), "page": page("_launcher")},
        "install hooks": {
            "CLI": (
                cli("hooks", "uninstall", "claude-code", "--yes"),
                lambda _: user("hooks", "install", "claude-code", "--yes"),
            )
        },
        "doctor": {"CLI": cli("doctor")},
        # Last, as it stops the sidecar.
        "restore a backup": {"CLI": (backup, lambda path: user("restore", path, "--yes"))},
    }


def median_ms(call):
    samples = []
    while len(samples) <= ROUNDS and (len(samples) < 4 or sum(samples) < ENOUGH_MS):
        samples.append(timed_ms(partial(call[1], call[0]()) if isinstance(call, tuple) else call))
    return statistics.median(samples[1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--only", default="", help="the features whose name has this in it")
    options = parser.parse_args()
    text = sentences(options.seed)
    for size, (frames, runs) in SIZES.items():
        with scratch_user() as user, mock.patch.dict(os.environ, user.env, clear=True):
            user.use_embedding_model()
            StandIn(user).behave(
                "if 'worktree' in os.getcwd(): open('new.py', 'w').write('value = 1\\n' * 100)\nfinish()"
            )
            fill(user, text, frames, runs)
            print(f"\n{size}: {frames:,} frames and signals, {runs:,} runs; seed {options.seed}; median ms")
            print(f"{'':24}" + "".join(f"{name:>9}" for name in INTERFACES))
            with Pipe(user, "--tool", "claude-code") as pipe:
                for name, calls in features(user, text, pipe).items():
                    if options.only in name:
                        cells = (f"{median_ms(calls[each]):9,.1f}" if each in calls else " " * 9 for each in INTERFACES)
                        print(f"{name:24}{''.join(cells)}".rstrip(), flush=True)


if __name__ == "__main__":
    main()
