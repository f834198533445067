"""Running workflows, and looking back at them."""

from collections.abc import Iterator
from typing import Any

import click

from waggle.cli.confirmation import detach_option
from waggle.cli.terminal import bold, dim, json_option, printable, say, shorten, show, styled, table, when, yes_option
from waggle.cli.workflow_card import ask_consent, describe_ending, describe_steps, input_option, report_start
from waggle.client import Json
from waggle.client.workflows import Workflows
from waggle.errors import NotFound

workflow_argument = click.argument("workflow_id", required=False)


@click.group()
def workflow() -> None:
    """Run several steps under one confirmation.

    A WORKFLOW_ID may be a prefix, and defaults to the latest workflow in this workspace.
    """


@workflow.command("run")
@click.argument("template", metavar="FILE|NAME")
@input_option
@click.option("--executor", "preferredExecutorId", metavar="ID", help="For the steps that name no executor or role.")
@click.option("--write", is_flag=True, help="Beside --yes: let the steps that write do so.")
@click.option("--private", is_flag=True, help="Nothing may leave this machine.")
@click.option("--no-memory", is_flag=True, help="Send no memories.")
@click.option("--drop", "dropFrameIds", metavar="FRAME_ID", multiple=True, help="Leave this memory out.")
@click.option("--timeout", "timeoutSeconds", metavar="SECONDS", type=float, help="End a step after this long.")
@click.option("--dry-run", is_flag=True, help="Show what would run, and stop.")
@yes_option
@detach_option
@json_option
def run_workflow(
    template: str,
    write: bool,
    private: bool,
    no_memory: bool,
    dry_run: bool,
    yes: bool,
    detach: bool,
    as_json: bool,
    **fields: Any,
) -> None:
    """Show every step, confirm, and watch them work.

    The result goes to stdout and everything else to stderr.
    """
    workflows = Workflows()
    proposal = workflows.propose(
        template, privacy="private" if private else "normal", useMemory=not no_memory, **fields
    )
    if dry_run:
        show(proposal, as_json, describe_steps)
        return
    say(*describe_steps(proposal))
    ask_consent(proposal, "Run it?", yes, write)
    report_start(
        workflows, workflows.confirm(proposal["id"], write=proposal["writes"], detached=detach), as_json, detach
    )


@workflow.command("list")
@click.option("--limit", type=click.IntRange(1, 200), default=50, show_default=True)
@json_option
def list_workflows(limit: int, as_json: bool) -> None:
    """List this workspace's workflows, newest first."""
    show({"workflows": Workflows().latest(limit)}, as_json, _describe_workflows)


@workflow.command("show")
@workflow_argument
@click.option("--wait", is_flag=True, help="Wait until it ends.")
@json_option
def show_workflow(workflow_id: str | None, wait: bool, as_json: bool) -> None:
    """Show a workflow's steps and its result."""
    workflows = Workflows()
    workflow_id = workflow_id or _latest_id(workflows)
    show((workflows.wait if wait else workflows.show)(workflow_id), as_json, _describe_workflow)


@workflow.command()
@workflow_argument
@json_option
def cancel(workflow_id: str | None, as_json: bool) -> None:
    """End a workflow's runs, and start no more."""
    workflows = Workflows()
    show(workflows.cancel(workflow_id or _latest_id(workflows)), as_json, describe_ending)


@workflow.command()
@json_option
def templates(as_json: bool) -> None:
    """List the workflows that can be run by name."""
    show({"templates": Workflows().templates()}, as_json, _describe_templates)


def _latest_id(workflows: Workflows) -> str:
    for latest in workflows.latest(1):
        return str(latest["id"])
    raise NotFound("No workflow has run in this workspace yet; `waggle workflow templates` lists some to try.")


def _describe_workflows(data: Json) -> list[str]:
    def row(each: Json) -> list[str]:
        done = f"{sum(step['status'] == 'done' for step in each['steps'])}/{len(each['steps'])} done"
        return [bold(each["id"][:8]), dim(when(each["createdAt"])), each["status"], done, shorten(each["name"], 70)]

    return table(list(map(row, data["workflows"]))) or ["No workflow has run in this workspace yet."]


def _describe_workflow(workflow: Json) -> Iterator[str]:
    yield bold(workflow["name"])
    yield from describe_ending(workflow)
    if workflow["result"]:
        yield ""
        yield printable(workflow["result"])


def _describe_templates(data: Json) -> Iterator[str]:
    for each in data["templates"]:
        template = each["template"] or {"inputs": {}, "description": each["problem"]}
        options = [
            f"--input {name}=…" if default is None else f"[--input {name}=…]"
            for name, default in template["inputs"].items()
        ]
        yield f"{bold(each['name'])} {styled(' '.join(options))}"
        yield f"  {styled(template['description'])}"
        yield f"  {dim(each['path'])}"
