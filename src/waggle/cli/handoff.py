"""Handing work over."""

import os
import sys
from collections.abc import Iterator

import click

from waggle.cli.card import LABEL_WIDTH
from waggle.cli.confirmation import carry_out, detach_option
from waggle.cli.memory import describe_withheld
from waggle.cli.run_ids import pick, run_argument, run_path
from waggle.cli.terminal import (
    bold,
    dim,
    has_terminal,
    json_option,
    need_answer,
    printable,
    say,
    shorten,
    styled,
    when,
    yes_option,
)
from waggle.client import Client, Json, environment
from waggle.errors import Conflict, NotFound


@click.command()
@run_argument
@click.option("--to", metavar="EXECUTOR", required=True, help="Who goes on with the work.")
@click.option("--session", metavar="ID", help="Which of your own sessions. Default: the latest here.")
@click.option("--write", is_flag=True, help="Make your session a supervised run that may write.")
@yes_option
@detach_option
@json_option
def handoff(
    run_id: str | None, to: str, session: str | None, write: bool, yes: bool, detach: bool, as_json: bool
) -> None:
    """Move a run or your own session to another executor.

    A run goes on in its worktree, with its access and its verifier. With no RUN_ID, the other tool opens in this
    terminal and takes over your latest session here; with --write, --detach, --json or no terminal, a run does. A run
    that a limit or a restart has cut off since that session is offered first.
    """
    if run_id and (session or write):
        raise click.UsageError("--session and --write are for your own session; a run keeps the access that it had.")
    client = Client()
    if not (run_id or session):
        run_id, session = _latest_work(client, may_be_run=not write, yes=yes)
    if run_id:
        carry_out(client, _propose_for_run(client, run_id, to), as_json, yes, detach)
        return
    request = {
        "workspaceId": client.workspace["id"],
        "sessionId": session,
        "to": to,
        "cwd": str(client.folder),
        "env": environment(),
    }
    if write or detach or as_json or not (os.isatty(0) and os.isatty(1)):
        access = "workspace-write" if write else "read-only"
        carry_out(client, client.post("/api/handoffs/proposal", request | {"access": access}), as_json, yes, detach)
    else:
        _open(client, request, yes)


def _propose_for_run(client: Client, run_id: str, to: str) -> Json:
    run = client.get(path := run_path(client, run_id))["run"]
    if run["status"] == "waiting_for_limit":  # Confirming cancels the wait.
        path = run_path(client, run["continues"])
    elif not run["endedAt"]:
        short = run["id"][:8]
        raise Conflict(
            f"Run {short} is still going; let it end, or `waggle runs cancel {short}`, which keeps its work."
        )
    return client.post(f"{path}/continuation", {"executorId": to, "env": environment()})


def _latest_work(client: Client, *, may_be_run: bool, yes: bool) -> tuple[str | None, str | None]:
    """The id of a run, or else of a session. A run is on offer if it was cut off after the last session went quiet."""
    sessions = client.get(client.workspace_path("sessions"))["sessions"]
    cut_off = client.get("/api/overview", workspaceId=client.workspace["id"])["cutOff"] if may_be_run else []
    runs = [run for run in cut_off if not sessions or run["endedAt"] > sessions[0]["activeAt"]]
    if runs and (yes or not has_terminal()):  # A run may write, which nobody has agreed to unseen.
        say(f"This takes your own session. For run {runs[0]['id'][:8]}, which was cut off, give its id.")
        runs = []
    offers = [*((run["id"], None) for run in runs), *((None, each["id"]) for each in sessions)]
    if not offers:
        raise NotFound(
            "Waggle knows no session of yours here; `waggle import` finds past ones, or give the RUN_ID of a run."
        )
    rows = [_row(run["executorId"], run["endedAt"], f"run {run['id'][:8]}", run["task"]) for run in runs]
    rows += [_row(each["tool"], each["activeAt"], each["id"], each["lastPrompt"]) for each in sessions]
    chosen = pick("Which one?" if runs else "Which session?", rows) if len(offers) > 1 else 0
    if chosen is None:
        raise Conflict("Several sessions were active here lately; choose one of those above with --session ID.")
    return offers[chosen]


def _row(tool: str, at: str, name: str, words: str) -> list[str]:
    return [styled(tool), dim(when(at)), dim(name), shorten(words, 120)]


def _open(client: Client, request: Json, yes: bool) -> None:
    preview = _negotiate(client, request := request | {"removeFrameIds": []}, yes)
    opened = client.post("/api/handoffs/open", request | {"hash": preview["hash"], "callerPid": os.getpid()})
    os.chdir(preview["folder"])
    env = os.environ | {"PWD": preview["folder"], "WAGGLE_HOME": str(client.home.path)}
    launch = [sys.executable, "-P", "-m", "waggle", "launch", request["to"], "--", *opened["args"]]
    os.execve(sys.executable, launch, env | {"WAGGLE_WORKSPACE_ID": request["workspaceId"]})


def _negotiate(client: Client, request: Json, yes: bool) -> Json:
    """The preview that the person confirms. The parts that they remove are added to `request`."""
    while True:
        preview = client.post("/api/handoffs/preview", request)
        say(*_describe(preview), "")
        parts = {str(number): item["frameId"] for number, item in enumerate(preview["egress"]["handoff"], start=1)}
        keys = {"y": "open", "n": "cancel", f"1-{len(parts)}": "remove a part", "v": "view the exact text"}
        legend = "  ".join(f"{bold(key)} {dim(meaning)}" for key, meaning in keys.items())
        while (answer := "y" if yes else need_answer(f"{legend}\nOpen {bold(preview['name'])}? [y/N]")) == "v":
            say("", printable(preview["message"]), "")
        if answer in ("y", "yes"):
            return preview
        if answer in ("n", "no", ""):
            say("Nothing was sent.")
            raise click.exceptions.Exit(1)
        request["removeFrameIds"] += filter(None, map(parts.get, answer.replace(",", " ").split()))


def _describe(preview: Json) -> Iterator[str]:
    def labelled(label: str, text: str) -> str:
        return dim(label) + " " * (LABEL_WIDTH - len(label)) + text

    egress, name = preview["egress"], preview["name"]
    yield labelled("Opening", f"{bold(name)} in {styled(preview['folder'])}")
    yield labelled("Who pays", "Whoever pays when you start it yourself. Waggle does not supervise it.")
    yield labelled(
        "Sending", f"A handoff from {styled(egress['handoff'][0]['source'])} to {bold(egress['destination'])}"
    )
    for number, item in enumerate(egress["handoff"], start=1):
        label = " · ".join([item["title"], *({item["sensitivity"]} - {"normal"})])
        yield labelled("", f"{bold(number)}  {dim(label)}  {shorten(item['preview'], 120)}")
    yield from (labelled("", line) for line in describe_withheld(egress["withheld"]))
