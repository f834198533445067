"""Which run a command is about."""

import click

from waggle.cli.terminal import ask, bold, dim, has_terminal, say, shorten, styled, table
from waggle.client import Client, Json, segment
from waggle.errors import NotFound

SEARCHED = 100

run_argument = click.argument("run_id", required=False)


def latest_runs(client: Client, limit: int) -> Json:
    return client.get("/api/runs", workspaceId=client.workspace["id"], limit=limit)


def run_path(client: Client, run_id: str | None) -> str:
    if not run_id:
        latest = latest_runs(client, 1)["runs"]
        if not latest:
            raise NotFound("Nothing has run in this workspace yet; start with `waggle run TASK`.")
        run_id = latest[0]["id"]
    return f"/api/runs/{segment(run_id)}"


def latest_writer(client: Client, yes: bool = False) -> str | None:
    """The latest run here that had leave to write, if a person is there to see which. For a script, None."""
    if yes or not has_terminal():
        return None
    found = next((run for run in latest_runs(client, SEARCHED)["runs"] if run["access"] != "read-only"), None)
    if found:
        say(dim(f"Run {found['id'][:8]} · {found['executorId']} · {shorten(found['task'], 100)}"))
    return found["id"] if found else None


def run_to_cancel(client: Client) -> str | None:
    """The one that the person picks, unless only the latest is under way or there is no terminal to ask."""
    found = latest_runs(client, SEARCHED)["runs"]
    going = [run for run in found if not run["endedAt"]]
    if going in ([], found[:1]) or not has_terminal():
        return None
    rows = [[dim(run["id"][:8]), styled(run["executorId"]), shorten(run["task"], 70)] for run in going]
    return str(going[pick("Cancel which?", rows) or 0]["id"])


def pick(question: str, rows: list[list[str]]) -> int | None:
    """The index of the row whose number is typed, or None with no terminal."""
    numbers = [str(number) for number in range(1, len(rows) + 1)]
    say(*table([[bold(number), *row] for number, row in zip(numbers, rows, strict=True)]))
    while (answer := ask(f"{question} [1-{len(rows)}]")) is not None:
        if answer in numbers:
            return numbers.index(answer)
    return None
