"""Proposing a task and running it."""

from collections.abc import Callable
from typing import Any

import click

from waggle.cli import stdin
from waggle.cli.card import describe_proposal
from waggle.cli.confirmation import carry_out, detach_option
from waggle.cli.terminal import bold, dim, has_terminal, json_option, say, shorten, show, styled, table, yes_option
from waggle.client import Client, Json, environment, segment

Command = Callable[..., None]


def task_options(command: Command) -> Command:
    """Each option's second name is the field of the request that it fills."""
    options = [
        click.argument("task"),
        click.option("--executor", "preferredExecutorId", metavar="ID", help="Use this executor, or none."),
        click.option("--write", is_flag=True, help="Let it edit files, in a worktree of its own."),
        click.option("--verify", metavar="CMD", help="Check the work with this command, in a sandbox."),
        click.option("--retries", type=click.IntRange(0, 5), default=0, help="Give a failed check back this often."),
        click.option("--private", is_flag=True, help="Nothing may leave this machine."),
        click.option("--no-memory", is_flag=True, help="Send no memories."),
        click.option("--drop", "dropFrameIds", metavar="FRAME_ID", multiple=True, help="Leave this memory out."),
        click.option(
            "--timeout",
            "timeoutSeconds",
            metavar="SECONDS",
            type=click.FloatRange(0, min_open=True),
            help="End the run after this long. Default: 1800.",
        ),
        click.option("--model", metavar="NAME", help="Use this model instead of the tool's own setting."),
        click.option("--accept", "acceptance", metavar="TEXT", help="Acceptance criteria, for the brief."),
        json_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@task_options
@yes_option
@detach_option
def run(as_json: bool, yes: bool, detach: bool, **request: Any) -> None:
    """Propose an executor, confirm, and watch it work.

    The answer goes to stdout and everything else to stderr. TASK may be - for stdin; a pipe beside a TASK is sent
    as an attachment. A task that a rule of `waggle auto` allows needs no confirmation.
    """
    client = Client()
    proposal = _propose(client, **request)
    if not (yes or client.is_agent):
        proposal = client.offer(proposal["routeDecisionId"], atTerminal=has_terminal(), detached=detach)
    carry_out(client, proposal, as_json, yes, detach)


@click.command()
@task_options
def propose(as_json: bool, **request: Any) -> None:
    """Show who would take a task and what they would get."""
    show(_propose(Client(), onlyPropose=True, **request), as_json, describe_proposal)


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def proposals(context: click.Context, as_json: bool) -> None:
    """List the tasks that are waiting for you to confirm them."""
    if context.invoked_subcommand is None:
        client = Client()
        show(client.get(client.workspace_path("proposals")), as_json, _describe_waiting)


@proposals.command()
@click.argument("proposal_id", metavar="ID")
@yes_option
@detach_option
@json_option
def confirm(proposal_id: str, yes: bool, detach: bool, as_json: bool) -> None:
    """Look at a waiting task as things stand now, and run it."""
    client = Client()
    proposal = client.post(f"/api/route-proposals/{segment(proposal_id)}/renew", {"env": environment()})
    carry_out(client, proposal, as_json, yes, detach)


@proposals.command()
@click.argument("proposal_id", metavar="ID")
def reject(proposal_id: str) -> None:
    """Turn a waiting task down."""
    Client().post(f"/api/route-proposals/{segment(proposal_id)}/reject")
    say("Rejected.")


def _propose(client: Client, task: str, write: bool, private: bool, no_memory: bool, **fields: Any) -> Json:
    return client.propose(
        stdin.text_or_stdin(task),
        attachment=stdin.attachment() if task.strip() not in ("", "-") else None,
        access="workspace-write" if write else "read-only",
        privacy="private" if private else "normal",
        useMemory=not no_memory,
        **fields,
    )


def _describe_waiting(data: Json) -> list[str]:
    rows = []
    for each in data["proposals"]:
        rows.append([bold(each["id"][:8]), styled(each["askedBy"]), shorten(each["task"], 100)])
        rows += [["", "", dim(each["reason"])]] if each["reason"] else []
    return table(rows) or ["No task is waiting for you here."]
