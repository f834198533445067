"""Starting Waggle, and the set-up that it offers."""

import os
import sys
from urllib.parse import quote

import click

from waggle.cli.executors import describe_executors, probe_executors
from waggle.cli.hooks import offer_hooks
from waggle.cli.importing import offer_import
from waggle.cli.mcp import offer_mcp, repair_mcp
from waggle.cli.models import offer_model
from waggle.cli.sidecar import describe_standing, describe_status
from waggle.cli.terminal import ask, bold, json_option, say, show, yes_option
from waggle.cli.tools import detect_tools
from waggle.client import Client
from waggle.errors import Unavailable

SHARE_EXCERPTS = (
    "Notes reach every agent, but a conversation goes back only to the vendor that it was held with.\n"
    "Let any agent search all of a project's conversations? [y/N]"
)


@click.command()
@click.option("--no-open", is_flag=True, help="Do not open a browser.")
@yes_option
@json_option
def up(no_open: bool, yes: bool, as_json: bool) -> None:
    """Start Waggle, offer to import history and add hooks, open the page."""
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
    for tool_id in offer_hooks(installed, yes):
        if yes:
            say(f"To let it search memory by itself as well, run `waggle mcp install {tool_id}`.")
        else:
            offer_mcp(tool_id)
    repair_mcp(yes)
    offer_model(client, yes)
    if installed and not yes:  # Showing one vendor what was said to another is never a side effect of --yes.
        _offer_to_share_excerpts(client)
    show(client.get("/api/status"), as_json, lambda status: describe_standing(client, status))
    _open_page(client, in_browser=not no_open)


@click.command("open")
@click.option("--no-open", is_flag=True, help="Print the link instead.")
def open_page(no_open: bool) -> None:
    """Open this workspace's page in a browser."""
    if not _open_page(Client(autostart=True), in_browser=not no_open):
        raise Unavailable("No browser was opened, and the link is printed only to a terminal; run this in one.")


def _open_page(client: Client, *, in_browser: bool) -> bool:
    """Whoever has the link can log in with it, so it never goes to a pipe or a log."""
    import webbrowser

    has_display = sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    page = f"{client.get('/api/status')['url']}/w/{quote(client.workspace['id'], safe='')}/home"
    link = f"{page}#code={client.post('/api/auth/links')['token']}"
    if in_browser and has_display and webbrowser.open(link):
        say("The page is open in your browser.")
        return True
    if sys.stderr.isatty():
        say("The page is at this link, which works once, within two minutes:", link)
    return sys.stderr.isatty()


def _offer_to_share_excerpts(client: Client) -> None:
    if client.get("/api/policy")["excerpts"] is None and (answer := ask(SHARE_EXCERPTS)) is not None:
        client.call("PUT", "/api/policy", {"excerpts": answer in ("y", "yes")})
        say("`waggle policy excerpts on|off` changes that for one workspace.")
