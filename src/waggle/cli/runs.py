"""Looking back at runs, and going on with one."""

import re
from collections.abc import Iterator

import click

from waggle.cli.card import describe_why
from waggle.cli.changes import RUN_COMMANDS
from waggle.cli.confirmation import carry_out, detach_option
from waggle.cli.overview import describe_overview, workspace_names
from waggle.cli.run_ids import latest_runs, run_argument, run_path, run_to_cancel
from waggle.cli.stdin import text_or_stdin
from waggle.cli.terminal import bold, dim, json_option, printable, shorten, show, styled, table, when, yes_option
from waggle.cli.watching import describe_ending, describe_event, next_steps, standing
from waggle.client import Client, Json, environment

SOURCES = {"rating": "your rating", "changes": "what you did with its changes", "verifier": "its verifier"}


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def runs(context: click.Context, as_json: bool) -> None:
    """See what is under way or waits for you; inspect and resume runs.

    By itself it shows the work that is not over, in every workspace. A RUN_ID may be a prefix, and defaults to the
    latest run in this workspace.
    """
    if context.invoked_subcommand is None:
        client = Client()
        over = ["Nothing is under way or waiting for you; `waggle runs list` shows past runs."]
        show(
            client.get("/api/overview"),
            as_json,
            lambda data: [*describe_overview(data, workspace_names(client))] or over,
        )


@runs.command("list")
@click.option("--limit", type=click.IntRange(1, 1000), default=50, show_default=True)
@click.option("--all", "everywhere", is_flag=True, help="Those of every workspace.")
@json_option
def list_runs(limit: int, everywhere: bool, as_json: bool) -> None:
    """List this workspace's runs, newest first."""
    client = Client()
    found = client.get("/api/runs", limit=limit) if everywhere else latest_runs(client, limit)
    show(found, as_json, lambda _: _describe_runs(found["runs"], workspace_names(client) if everywhere else None))


@runs.command("show")
@run_argument
@json_option
def show_run(run_id: str | None, as_json: bool) -> None:
    """Show a run and its result."""
    client = Client()
    path = run_path(client, run_id)
    show(client.get(path)["run"], as_json, lambda run: _describe_run(run, client.get(f"{path}/sequel")))


@runs.command()
@run_argument
@click.option("--follow", "-f", is_flag=True, help="Keep printing until the run ends.")
@json_option
def logs(run_id: str | None, follow: bool, as_json: bool) -> None:
    """Print what a run did."""
    client = Client()
    stream = client.events(f"{run_path(client, run_id)}/events?wait={follow}")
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
    """End a run and everything that it started.

    With no RUN_ID it asks which, if an earlier run here is under way.
    """
    client = Client()
    run_id = run_id or run_to_cancel(client)
    show(client.post(f"{run_path(client, run_id)}/cancel")["run"], as_json, describe_ending)


@runs.command()
@click.argument("words", metavar="[RUN_ID] [MESSAGE]", nargs=-1)
@yes_option
@detach_option
@json_option
def resume(words: tuple[str, ...], yes: bool, detach: bool, as_json: bool) -> None:
    """Go on with a run, under the same conditions.

    With no MESSAGE its task still stands.
    """
    named = len(words) > 1 or (words and re.fullmatch(r"[0-9a-f]{4,16}", words[0]))
    run_id, message = (words[0], " ".join(words[1:])) if named else (None, " ".join(words))
    client = Client()
    follow_up = {"message": text_or_stdin(message) or None, "env": environment()}
    carry_out(client, client.post(f"{run_path(client, run_id)}/continuation", follow_up), as_json, yes, detach)


@runs.command()
@run_argument
@json_option
def wait(run_id: str | None, as_json: bool) -> None:
    """Resume a run once, when its provider's limit resets."""
    client = Client()
    run = client.post(f"{run_path(client, run_id)}/wait", {"env": environment()})["run"]
    show(run, as_json, lambda _: [f"Run {run['id'][:8]} will go on at {when(run['resumesAt'])}."])


@runs.command()
@click.argument("run_id", nargs=-1, metavar="[RUN_ID]")
@click.argument("rating", type=click.Choice(["good", "bad", "none"], case_sensitive=False))
@json_option
def rate(run_id: tuple[str, ...], rating: str, as_json: bool) -> None:
    """Record what you thought of a run. `none` takes a rating back."""
    client, opinion = Client(), {"rating": None if rating == "none" else rating}
    show(client.post(f"{run_path(client, ' '.join(run_id) or None)}/rating", opinion)["run"], as_json, _describe_rating)


@runs.command()
@run_argument
@json_option
def why(run_id: str | None, as_json: bool) -> None:
    """Show how a run was routed, and recompute that from its stored inputs."""
    client = Client()
    show(client.get(f"{run_path(client, run_id)}/why"), as_json, describe_why)


for _command in RUN_COMMANDS:
    runs.add_command(_command)


def _describe_runs(found: list[Json], names: dict[str, str] | None) -> list[str]:
    def row(run: Json) -> list[str]:
        place = [styled(names.get(run["workspaceId"], ""))] if names else []
        state = standing(run, with_cause=True)
        return [
            bold(run["id"][:8]),
            dim(when(run["createdAt"])),
            *place,
            state,
            run["executorId"],
            shorten(run["task"], 70),
        ]

    return table(list(map(row, found))) or [f"Nothing has run{' in this workspace' if names is None else ''} yet."]


def _describe_rating(run: Json) -> Iterator[str]:
    yield f"Run {run['id'][:8]} is {'rated ' + run['rating'] if run['rating'] else 'not rated'}."
    if run["rating"] and not run["label"]:
        yield "Routing does not count that, as the run was cut off through no fault of its work."


def _describe_run(run: Json, sequel: Json) -> Iterator[str]:
    label = run["label"]
    facts = {
        "Task": shorten(run["task"], 300),
        "Started": when(run["createdAt"]),
        "Executor": f"{run['executorId']} {run['toolVersion']}, {run['access']}, auth {run['authClass']}",
        "Sent to": run["destination"],
        "Memories": " ".join(run["frameIds"]) or "none",
        "Verifier": run["conditions"]["verify"] or "none: unverified",
        "Label": f"{'good' if label['good'] else 'bad'}, by {SOURCES[label['source']]}" if label else "none",
        "Cost": (f"about {run['cost']['usd']:.2g} USD. " if run["cost"]["usd"] else "") + run["cost"]["basis"],
        "Brief hash": run["briefHash"],
        "Decision": run["routeDecisionId"] + (f", which advised {run['recommendedId']}" if run["overridden"] else ""),
    }
    yield from describe_ending(run)
    yield from table([[dim(name), styled(text)] for name, text in facts.items()])
    yield from next_steps(run, sequel)
    if run["result"]:
        yield ""
        yield printable(run["result"])
