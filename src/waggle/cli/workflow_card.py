"""Shows a workflow: for its confirmation, while it works, and when it has ended."""

import json
import sys
from collections.abc import Iterator

import click

from waggle.cli.card import LABEL_WIDTH, describe_proposal
from waggle.cli.terminal import bold, dim, need_consent, printable, say, shorten, show, styled, table
from waggle.client import Json
from waggle.client.workflows import Workflows
from waggle.errors import Conflict, WaggleError

_COLOURS = {"done": "green", "failed": "red"}


def _named_values(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it as NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs)


input_option = click.option(
    "--input", "inputs", metavar="NAME=VALUE", multiple=True, callback=_named_values, help="Fill in {{NAME}}."
)


def describe_steps(proposal: Json) -> Iterator[str]:
    yield f"{bold(proposal['name'])}  {dim(proposal['description'])}"
    for number, step in enumerate(proposal["steps"], start=1):
        yield ""
        yield bold(f"{number}. {step['name']}")
        for label, text in _facts(step).items():
            if text:
                yield dim(label) + " " * (LABEL_WIDTH - len(label)) + styled(text)
        yield from describe_proposal(step["proposal"] | {"scores": [], "rejected": []})
    yield ""


def _facts(step: Json) -> dict[str, str]:
    limits = [f"tools: {', '.join(step['tools']) or 'none'}"] if step["tools"] is not None else []
    limits += [f"at most {step['maxTurns']} turns"] if step["maxTurns"] else []
    gets = [f"the result of {name}" for name in step["contextFrom"]]
    gets += [f"the files as {name} leaves them" for name in step["writers"]]
    return {
        "Task": shorten(step["proposal"]["task"], 2000),
        "After": ", ".join(dict.fromkeys([*step["dependsOn"], *step["after"]])),
        "Gets": ", ".join(gets),
        "Limits": "; ".join(limits),
    }


def ask_consent(proposal: Json, question: str, yes: bool, write: bool) -> None:
    """A template can ask to write without the command saying so, so --yes alone is not enough for that."""
    writers = [step for step in proposal["steps"] if step["proposal"]["site"]]
    names = styled(" and ".join(step["name"] for step in writers))
    if writers and yes and not write:
        raise WaggleError(f"Nothing was done, because {names} would write files; pass --write as well as --yes.")
    need_consent(question, yes)
    if writers:
        site = writers[0]["proposal"]["site"]
        what = "change your files, with no way back" if site["path"] == site["checkout"] else "write in a worktree"
        need_consent(f"Let {names} {what}?", yes)


def report_start(workflows: Workflows, workflow: Json, as_json: bool, detach: bool) -> None:
    """Watch the workflow and exit as it does, unless it is detached. Ctrl-C cancels it."""
    if detach:
        say(f"Started; `waggle workflow show {workflow['id'][:8]}` tells how far it has got.")
        show(workflow, as_json, lambda _: [workflow["id"]])
        return
    try:
        workflow = _watch(workflows, workflow["id"])
    except KeyboardInterrupt:
        say("", "Cancelling…")
        try:
            workflow = workflows.cancel(workflow["id"])
        except Conflict:
            workflow = workflows.show(workflow["id"])
    if as_json:
        click.echo(json.dumps(workflow))
    elif result := workflow["result"]:
        click.echo(printable(result) if sys.stdout.isatty() else result, color=True)
    say("", *describe_ending(workflow))
    raise SystemExit(0 if workflow["status"] == "completed" else 1)


def _watch(workflows: Workflows, workflow_id: str) -> Json:
    said: dict[str, list[str]] = {}
    for name, data in workflows.follow(workflow_id):
        if name == "step" and data["status"] != "pending" and (row := _row(data)) != said.get(data["id"]):
            said[data["id"]] = row
            say("  ".join(filter(None, row)))
    return data


def _row(step: Json) -> list[str]:
    status, remark = step["status"], step["error"] or ("resumed after a restart" if step["resumed"] else "")
    if status == "running" and step["runStatus"] == "waiting_for_approval":
        status, remark = "waiting", "`waggle approvals` shows what it asks."
    run = f"run {step['runId'][:8]}" if step["runId"] else ""
    return [
        bold(step["name"]),
        styled(status, fg=_COLOURS.get(status)),
        styled(step["executorId"]),
        run and dim(run),
        remark and styled(remark),
    ]


def describe_ending(workflow: Json) -> Iterator[str]:
    yield dim(f"Workflow {workflow['id'][:8]} {workflow['status']}")
    yield from table(list(map(_row, workflow["steps"])))
    writers = [step for step in workflow["steps"] if step["access"] != "read-only" and step["runId"]]
    for step in {step["worktree"]: step for step in writers}.values():
        yield f"`waggle runs diff {step['runId'][:8]}` shows the changes; `apply` or `discard` them."
