"""Who can take a task, and what would enable the rest."""

import click

from waggle.cli.terminal import bold, json_option, say, show, styled, table
from waggle.client import Client, Json, environment, segment


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def executors(context: click.Context, as_json: bool) -> None:
    """List the executors and their state."""
    if context.invoked_subcommand is None:
        show(probe_executors(Client()), as_json, describe_executors)


@executors.command()
@click.argument("executor_id")
def reset(executor_id: str) -> None:
    """Try an executor again after a limit or a refused login."""
    Client().post(f"/api/executors/{segment(executor_id)}/reset")
    say(f"{styled(executor_id)} will be tried again.")


def probe_executors(client: Client) -> Json:
    return client.post("/api/executors/probe", {"workspaceId": client.workspace["id"], "env": environment()})


def describe_executors(data: Json) -> list[str]:
    return table([_row(executor) for executor in data["executors"]])


def _row(executor: Json) -> list[str]:
    if not executor["eligible"]:
        return [styled("✗", fg="yellow"), bold(executor["id"]), styled(" ".join(executor["reasons"]))]
    facts = [executor["version"], executor["billingRoute"], f"destination {executor['destination']}"]
    if executor["authClass"] != "none":
        facts.append(f"limit {executor['limit']}")
    return [styled("✓", fg="green"), bold(executor["id"]), styled(" · ".join(filter(None, facts)))]
