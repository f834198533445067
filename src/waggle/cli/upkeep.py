"""Backing the store up, and erasing a workspace."""

from pathlib import Path

import click

from waggle.cli.terminal import count, json_option, need_consent, show, styled, yes_option
from waggle.client import Client, segment


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@json_option
def backup(file: Path, as_json: bool) -> None:
    """Copy the whole store to a new FILE."""
    made = Client().post("/api/backups", {"path": str(file.absolute())})
    show(made, as_json, lambda _: [f"Backed up to {styled(made['path'])} ({made['bytes'] / 1e6:.1f} MB)."])


@click.command()
@click.argument("workspace_id", required=False)
@yes_option
@json_option
def purge(workspace_id: str | None, yes: bool, as_json: bool) -> None:
    """Erase all that one workspace remembers.

    Its notes, conversations, runs and signals go. Its policy stays, and its receipts without their text.
    """
    client = Client()
    workspace_id = workspace_id or client.workspace["id"]
    roots = {each["id"]: each["root"] for each in client.get("/api/workspaces")["workspaces"]}
    need_consent(f"Erase for good all that Waggle remembers of {styled(roots.get(workspace_id, workspace_id))}?", yes)
    done = client.call("DELETE", f"/api/workspaces/{segment(workspace_id)}/memory")
    show(done, as_json, lambda _: [f"Erased {count(done['purged'], 'frame')}."])
