"""Starting, stopping and checking on the sidecar."""

import contextlib
import gc
import os
import sys
from collections.abc import Iterator

import click

from waggle import __version__
from waggle.cli.config_edits import is_agents_shell
from waggle.cli.overview import describe_overview, workspace_names
from waggle.cli.terminal import count, json_option, say, show
from waggle.client import Client, Json, launcher
from waggle.errors import Forbidden
from waggle.settings import Home


@click.command()
def down() -> None:
    """Stop the sidecar; runs under way are interrupted."""
    if is_agents_shell():
        raise Forbidden("An agent cannot do this; ask the user to do it from their own terminal.")
    client = Client(autostart=False)
    token = client.token if client.finds_sidecar() else None
    if client.home.path.exists():
        client.home.paused.touch()  # first, or a hook could start it again
    stopped = launcher.stop(client.home, token)
    say(f"Waggle {'has stopped' if stopped else 'was not running'}. Hooks do nothing until `waggle up`.")


@click.command()
@click.option("--on-demand", is_flag=True, hidden=True, help="Started by a command or a hook, not by the user.")
@click.option("--at-login", is_flag=True, hidden=True, help="Started by the login service.")
def serve(on_demand: bool, at_login: bool) -> None:
    """Run the sidecar in the foreground."""
    home = Home()
    if at_login:
        if not home.is_in_use or home.paused.exists() or launcher.is_locked(home):
            return
        with home.log.open("ab") as log:
            os.dup2(log.fileno(), sys.stderr.fileno())
    gc.disable()  # until it is up: collecting during the imports makes the start a seventh slower
    from waggle.cli.hosting import host_commands
    from waggle.sidecar.server import serve

    if on_demand or at_login:
        if not home.is_in_use:  # It was uninstalled while we were on our way up.
            return
    elif home.paused.exists():
        home.paused.unlink()
    with contextlib.suppress(KeyboardInterrupt):
        serve(home, host_commands(home))


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Say whether the sidecar is running, and what work is not over."""
    client = Client(autostart=False)
    show(current_status(client), as_json, lambda status: describe_standing(client, status))


@click.command()
@json_option
def token(as_json: bool) -> None:
    """Print the bearer token for the HTTP API."""
    show({"token": Client().token}, as_json, lambda data: [data["token"]])


def current_status(client: Client) -> Json:
    if client.finds_sidecar():
        return client.get("/api/status")
    return {"running": False, "url": None, "pid": None, "version": __version__, "indexing": {"pending": 0}}


def describe_standing(client: Client, status: Json) -> Iterator[str]:
    yield from describe_status(status)
    if status["running"]:
        with contextlib.suppress(Forbidden):  # An agent is not told.
            yield from describe_overview(client.get("/api/overview"), workspace_names(client))


def describe_status(status: Json) -> Iterator[str]:
    if not status["running"]:
        yield "Waggle is not running; `waggle up` starts it."
        return
    yield f"Waggle {status['version']} is running at {status['url']} (pid {status['pid']})."
    if status["hooksPaused"]:
        yield "Hooks have done nothing since `waggle down`; `waggle up` resumes them."
    if status["activeRuns"]:
        yield f"{count(status['activeRuns'], 'run')} under way."
    if problem := status["indexing"]["problem"]:
        yield problem
    elif pending := status["indexing"]["pending"]:
        yield f"Search is still improving in the background: {count(pending, 'frame')} to go."
