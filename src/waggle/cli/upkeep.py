"""Backing the store up, restoring it, and erasing a workspace."""

from pathlib import Path

import click

from waggle.cli.config_edits import is_agents_shell
from waggle.cli.terminal import count, json_option, need_consent, show, styled, yes_option
from waggle.client import Client, segment
from waggle.errors import Forbidden
from waggle.settings import Home


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@json_option
def backup(file: Path, as_json: bool) -> None:
    """Copy the whole store to a new FILE."""
    made = Client().post("/api/backups", {"path": str(file.absolute())})
    show(made, as_json, lambda _: [f"Backed up to {styled(made['path'])} ({made['bytes'] / 1e6:.1f} MB)."])


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path))
@yes_option
@json_option
def restore(file: Path, yes: bool, as_json: bool) -> None:
    """Replace the whole store with a backup.

    The sidecar stops, which interrupts its runs. The store that is replaced is kept beside the new one.
    """
    from waggle.dispatch import restoring

    if is_agents_shell():
        raise Forbidden("An agent cannot restore a backup; run this in your own terminal.")
    restoring.check(file)
    need_consent(f"Set all memory, privacy rules, runs and receipts back to what {styled(file)} holds?", yes)
    kept = restoring.restore(Home(), file)
    told = f"Restored. The store from before is {styled(kept)}; delete it when you like." if kept else "Restored."
    show({"restored": str(file), "replaced": kept and str(kept)}, as_json, lambda _: [told])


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
