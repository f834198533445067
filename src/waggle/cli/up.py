"""Starting Waggle, and the set-up that it offers."""

import click

from waggle.cli.executors import describe_executors, probe_executors
from waggle.cli.hooks import offer_hooks
from waggle.cli.importing import offer_import
from waggle.cli.sidecar import describe_status
from waggle.cli.terminal import ask, bold, json_option, say, show, yes_option
from waggle.cli.tools import detect_tools
from waggle.client import Client

SHARE_EXCERPTS = (
    "Notes reach every agent, but a conversation goes back only to the vendor that it was held with.\n"
    "Let any agent search all of a project's conversations? [y/N]"
)


@click.command()
@click.option("--no-open", is_flag=True, help="Do not open a browser.")
@yes_option
@json_option
def up(no_open: bool, yes: bool, as_json: bool) -> None:
    """Start Waggle; offer to import history and add hooks."""
    client = Client(autostart=True)
    workspace = client.workspace
    if client.is_agent:
        show(client.get("/api/status"), as_json, describe_status)
        return
    client.home.paused.unlink(missing_ok=True)
    say(f"Workspace {bold(workspace['name'])}", *describe_executors(probe_executors(client)), "")
    detected = detect_tools(client)
    installed = [tool["id"] for tool in (*detected["tools"], *detected["moreTools"]) if tool["installed"]]
    offer_import(client, yes)
    offer_hooks(installed, yes)
    if installed and not yes:  # Showing one vendor what was said to another is never a side effect of --yes.
        _offer_to_share_excerpts(client)
    show(client.get("/api/status"), as_json, describe_status)


def _offer_to_share_excerpts(client: Client) -> None:
    if client.get("/api/policy")["excerpts"] is None and (answer := ask(SHARE_EXCERPTS)) is not None:
        client.call("PUT", "/api/policy", {"excerpts": answer in ("y", "yes")})
        say("`waggle policy excerpts on|off` changes that for one workspace.")
