"""Starting the sidecar at login."""

import os
from typing import TYPE_CHECKING

import click

from waggle.cli.config_edits import dry_run_option, is_agents_shell
from waggle.cli.terminal import indented, json_option, need_consent, printable, say, show, yes_option
from waggle.client import Json
from waggle.errors import Conflict, Forbidden
from waggle.settings import Home

if TYPE_CHECKING:
    from waggle.client.login_service import LoginService


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def service(context: click.Context, as_json: bool) -> None:
    """Start the sidecar at login, so that schedules never wait."""
    if context.invoked_subcommand is None:
        show(_state(login_service()), as_json, _describe)


@service.command()
@yes_option
@dry_run_option
@json_option
def install(yes: bool, dry_run: bool, as_json: bool) -> None:
    """Add the login service, or repair it."""
    login = login_service()
    if not (yes and as_json):
        say(printable(f"{login.path} would hold:"), indented(login.text))
    if not dry_run:
        _check_is_user()
        need_consent("Start the sidecar whenever you log in?", yes)
        try:
            login.install()
        except OSError as error:
            raise Conflict(f"Cannot write {login.path} ({error.strerror}); correct that and try again.") from None
    show(_state(login) | {"text": login.text}, as_json, _describe)


@service.command()
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)
@json_option
def uninstall(as_json: bool) -> None:
    """Remove the login service. A running sidecar goes on."""
    _check_is_user()
    login = login_service()
    try:
        login.remove()
    except OSError as error:
        raise Conflict(f"Cannot delete {login.path} ({error.strerror}); correct that and try again.") from None
    show(_state(login), as_json, _describe)


def login_service() -> LoginService:
    from waggle.client.login_service import LoginService

    return LoginService(Home(), os.environ)


def _check_is_user() -> None:
    if is_agents_shell():
        raise Forbidden("An agent cannot change the login service; run this in your own terminal.")


def _state(login: LoginService) -> Json:
    state = {"installed": login.is_installed, "path": str(login.path), "problem": login.problem}
    return state | {"paused": Home().paused.exists()}


def _describe(state: Json) -> list[str]:
    if not state["installed"]:
        return ["There is no login service; `waggle service install` adds one."]
    paused = state["paused"] and "After `waggle down` it starts nothing until `waggle up`."
    return [printable(f"{state['path']} starts the sidecar at login."), *filter(None, (state["problem"], paused))]
