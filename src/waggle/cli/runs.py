"""Looking back at runs, and cancelling one."""

from collections.abc import Iterator

import click

from waggle.cli.terminal import bold, dim, json_option, printable, shorten, show, styled, table, when
from waggle.cli.watching import describe_ending, describe_event
from waggle.client import Client, Json, segment
from waggle.errors import NotFound

run_argument = click.argument("run_id", required=False)


@click.group()
def runs() -> None:
    """List, inspect and cancel runs.

    A RUN_ID may be a prefix, and defaults to the latest run in this workspace.
    """


@runs.command("list")
@click.option("--limit", type=click.IntRange(1, 1000), default=50, show_default=True)
@json_option
def list_runs(limit: int, as_json: bool) -> None:
    """List this workspace's runs, newest first."""
    show(_latest(Client(), limit), as_json, _describe_runs)


@runs.command("show")
@run_argument
@json_option
def show_run(run_id: str | None, as_json: bool) -> None:
    """Show a run and its result."""
    client = Client()
    show(client.get(_path(client, run_id))["run"], as_json, _describe_run)


@runs.command()
@run_argument
@click.option("--follow", "-f", is_flag=True, help="Keep printing until the run ends.")
@json_option
def logs(run_id: str | None, follow: bool, as_json: bool) -> None:
    """Print what a run did."""
    client = Client()
    stream = client.events(f"{_path(client, run_id)}/events?wait={follow}")
    if as_json:
        show({"events": [data for name, data in stream if name == "progress"]}, as_json, list)
        return
    for name, data in stream:
        if name == "progress":
            click.echo(describe_event(data, in_full=True))
        elif name == "end":
            click.echo("\n".join(describe_ending(data)))


@runs.command()
@run_argument
@json_option
def cancel(run_id: str | None, as_json: bool) -> None:
    """End a run and everything that it started."""
    client = Client()
    show(client.post(f"{_path(client, run_id)}/cancel")["run"], as_json, describe_ending)


def _latest(client: Client, limit: int) -> Json:
    return client.get("/api/runs", workspaceId=client.workspace["id"], limit=limit)


def _path(client: Client, run_id: str | None) -> str:
    if not run_id:
        latest = _latest(client, 1)["runs"]
        if not latest:
            raise NotFound("Nothing has run in this workspace yet; start with `waggle run TASK`.")
        run_id = latest[0]["id"]
    return f"/api/runs/{segment(run_id)}"


def _describe_runs(data: Json) -> list[str]:
    rows = [
        [bold(run["id"][:8]), dim(when(run["createdAt"])), run["status"], run["executorId"], shorten(run["task"], 70)]
        for run in data["runs"]
    ]
    return table(rows) or ["Nothing has run in this workspace yet."]


def _describe_run(run: Json) -> Iterator[str]:
    facts = {
        "Task": shorten(run["task"], 300),
        "Started": f"{when(run['createdAt'])} UTC",
        "Executor": f"{run['executorId']} {run['toolVersion']}, {run['access']}, auth {run['authClass']}",
        "Sent to": run["destination"],
        "Memories": " ".join(run["frameIds"]) or "none",
        "Brief hash": run["briefHash"],
        "Decision": run["routeDecisionId"],
    }
    yield from describe_ending(run)
    yield from table([[dim(label), styled(text)] for label, text in facts.items()])
    if run["result"]:
        yield ""
        yield printable(run["result"])
