"""Shows a run as it happens."""

import json
import sys

import click

from waggle.cli.terminal import dim, indented, printable, say, shorten, styled
from waggle.client import Client, Json
from waggle.errors import Conflict, Unavailable

INTERRUPTED = "The sidecar stopped, which ends the run; `waggle runs show` tells how far it got."


def watch(client: Client, run: Json, as_json: bool) -> int:
    """Follow a run to its end, print its answer and return the exit code. Ctrl-C cancels it."""
    try:
        run = _follow(client, run["id"])
    except KeyboardInterrupt:
        say("", "Cancelling…")
        try:
            run = client.post(f"/api/runs/{run['id']}/cancel")["run"]
        except Conflict:
            run = client.wait(run["id"])
    if as_json:
        click.echo(json.dumps(run))
    elif run["result"]:
        click.echo(printable(run["result"]) if sys.stdout.isatty() else run["result"], color=True)
    say(*describe_ending(run))
    return 0 if run["status"] == "completed" else 1


def _follow(client: Client, run_id: str) -> Json:
    # The last message is the answer, which belongs on stdout: a message is shown only once something follows it.
    held: Json | None = None
    try:
        for name, data in client.events(f"/api/runs/{run_id}/events"):
            if held and not (name == "end" and data["result"]):
                say(describe_event(held))
            held = data if data.get("type") == "message" else None
            if name == "end":
                return data
            if name == "progress" and not held:
                say(describe_event(data))
    except Unavailable:
        pass
    raise Unavailable(INTERRUPTED)


def describe_event(event: Json, *, in_full: bool = False) -> str:
    match event:
        case {"type": "started", "model": model}:
            return dim(f"Started with {model}." if model else "Started.")
        case {"type": "message", "text": text}:
            return printable(text)
        case {"type": "tool_call", "name": name, "text": text}:
            return f"{styled('› ' + name, fg='cyan')} {printable(text) if in_full else shorten(text, 160)}"
        case {"type": "tool_result", "text": text} if in_full:
            return indented(text)
        case {"type": "tool_result", "ok": ok, "text": text}:
            return "  " + styled(shorten(text, 120) or ("done" if ok else "failed"), dim=True, fg=None if ok else "red")
        case _:
            return styled(event["text"], fg="yellow")


def describe_ending(run: Json) -> list[str]:
    facts = [f"Run {run['id'][:8]} {run['status']}", run["executorId"], run["model"]]
    if any(run["usage"].values()):
        facts.append(f"{run['usage']['inputTokens']:,} tokens in, {run['usage']['outputTokens']:,} out")
    if run["noteId"]:
        facts.append(f"remembered as {run['noteId'][:8]}")
    lines = [dim(" · ".join(filter(None, facts)))]
    if failure := run["failure"]:
        lines.append(styled(f"{failure['kind']}: {failure['message']}", fg="red"))
    return lines
