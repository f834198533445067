"""Which run a command is about."""

import click

from waggle.client import Client, Json, segment
from waggle.errors import NotFound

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
