"""Shows a run as it happens."""

import contextlib
import json
import sys
from collections.abc import Iterator

import click

from waggle.cli.terminal import ask, dim, indented, printable, say, shorten, styled, when
from waggle.client import Client, Json
from waggle.errors import Conflict, Unavailable

EVIDENCE_LINES = 20
INTERRUPTED = "The sidecar stopped, which ends the run; `waggle runs show` tells how far it got."


def watch(client: Client, run: Json, as_json: bool) -> int:
    """Follow a run to its end, print its answer and return the exit code. Ctrl-C cancels it."""
    shown: list[str] = []
    try:
        run = _follow(client, run["id"], shown)
    except KeyboardInterrupt:
        say("", "Cancelling…")
        try:
            run = client.post(f"/api/runs/{run['id']}/cancel")["run"]
        except Conflict:
            run = client.wait(run["id"])
    if as_json:
        click.echo(json.dumps(run))
    elif run["result"] and not (run["result"].strip() in shown and sys.stdout.isatty() and sys.stderr.isatty()):
        click.echo(printable(run["result"]) if sys.stdout.isatty() else run["result"], color=True)
    say(*describe_ending(run), *next_steps(run))
    return 0 if run["status"] == "completed" and run["verification"] != "failed" else 1


def _follow(client: Client, run_id: str, shown: list[str]) -> Json:
    """`shown` is left holding the last message that was shown: the answer, if a verifier ran after it."""
    # The last message is the answer, which belongs on stdout: a message is shown only once something follows it.
    held: Json | None = None
    try:
        for name, data in client.events(f"/api/runs/{run_id}/events"):
            if held and not (name == "end" and data["result"]):
                say(describe_event(held))
                shown[:] = [held["text"].strip()]
            held = data if data.get("type") == "message" else None
            if name == "end":
                return data
            if name == "progress" and not held:
                say(describe_event(data))
            if data.get("type") == "question":
                _answer(client, data["id"])
    except Unavailable:
        pass
    raise Unavailable(INTERRUPTED)


def _answer(client: Client, approval_id: str) -> None:
    def still_open() -> bool:
        return any(each["id"] == approval_id for each in client.get("/api/approvals")["approvals"])

    if (answer := ask("Allow it? [y/N]", still_open)) is not None:
        with contextlib.suppress(Conflict):  # It was settled elsewhere, and the log will say how.
            client.post(f"/api/approvals/{approval_id}", {"allow": answer in ("y", "yes")})


def describe_event(event: Json, *, in_full: bool = False) -> str:
    match event:
        case {"type": "started", "model": model}:
            return dim(f"Started with {model}." if model else "Started.")
        case {"type": "message", "text": text}:
            return printable(text)
        case {"type": "tool_call", "name": name, "text": text}:
            return f"{styled('› ' + name, fg='cyan')} {printable(text) if in_full else shorten(text, 160)}"
        case {"type": "question", "id": approval_id, "name": name, "text": text}:
            how = dim(f"waggle approvals allow|deny {approval_id[:8]}")
            return f"{styled('? ' + name, fg='yellow', bold=True)}  {how}\n{indented(text)}"
        case {"type": "tool_result", "text": text} if in_full:
            return indented(text)
        case {"type": "tool_result", "ok": ok, "text": text}:
            return "  " + styled(shorten(text, 120) or ("done" if ok else "failed"), dim=True, fg=None if ok else "red")
        case _:
            return styled(event["text"], fg="yellow")


def standing(run: Json, *, with_cause: bool = False) -> str:
    """A run's status as people should read it: work that fails its check has failed, whatever the agent says."""
    if with_cause and run["failure"]:
        return f"{run['status']} ({run['failure']['kind']})"
    if run["status"] != "completed":
        return str(run["status"])
    unverified = "completed, unverified" if run["access"] != "read-only" else "completed"
    return {"passed": "completed, verified", "failed": "failed verification", "none": unverified}[run["verification"]]


def describe_ending(run: Json) -> list[str]:
    facts = [f"Run {run['id'][:8]} {standing(run)}", run["executorId"], run["model"]]
    if any(run["usage"].values()):
        facts.append(f"{run['usage']['inputTokens']:,} tokens in, {run['usage']['outputTokens']:,} out")
    if run["noteId"]:
        facts.append(f"remembered as {run['noteId'][:8]}")
    lines = [dim(" · ".join(filter(None, facts)))]
    if failure := run["failure"]:
        lines.append(styled(f"{failure['kind']}: {failure['message']}", fg="red"))
    if run["verification"] == "failed" and run["evidence"]:
        evidence = run["evidence"][-1]
        lines.append(styled(f"`{evidence['command']}` failed with exit code {evidence['exitCode']}:", fg="red"))
        lines.append(indented("\n".join(evidence["output"].splitlines()[-EVIDENCE_LINES:])))
    return lines


def next_steps(run: Json, sequel: Json | None = None) -> Iterator[str]:
    """`sequel` is what has happened since, unless the run has only just ended."""
    run_id = run["id"][:8]
    sequel = sequel or {"continuedBy": None, "worktreeState": run["worktreeId"] and "open"}
    if later := sequel["continuedBy"]:
        yield f"Its work went on as another run: `waggle runs show {later[:8]}`."
    elif sequel["worktreeState"] in ("applied", "discarded"):
        yield f"Its changes were {sequel['worktreeState']}."
    elif run["status"] == "waiting_for_limit":
        yield f"It goes on at {when(run['resumesAt'])}; `waggle runs cancel {run_id}` calls that off."
    elif not run["endedAt"]:
        yield f"`waggle runs logs --follow {run_id}` shows it working."
    else:
        yield from _ways_on(run_id, run)
        if sequel["worktreeState"] == "open":
            yield f"`waggle runs diff {run_id}` shows its changes; `apply` or `discard` them."


def _ways_on(run_id: str, run: Json) -> Iterator[str]:
    if (failure := run["failure"]) and failure["kind"] in ("rate_limited", "quota"):
        if failure["resetsAt"]:
            yield f"The limit resets at {when(failure['resetsAt'])}; `waggle runs wait {run_id}` resumes it then."
        else:
            yield "The provider gave no reset time."
        yield f"`waggle handoff {run_id} --to EXECUTOR` moves it, with its work, to another."
    elif run["status"] == "interrupted":
        yield f"Waggle stopped while it was under way; `waggle runs resume {run_id}` goes on with it."
    elif run["verification"] == "failed":
        yield f"`waggle runs resume {run_id}` goes on with it."
