"""Serving teams."""

import contextlib
from collections.abc import Iterator
from importlib.util import find_spec

import click

from waggle.cli.terminal import json_option, show, styled, when
from waggle.client import Json
from waggle.errors import BadInput, WaggleError

database_option = click.option(
    "--database",
    envvar="WAGGLE_HUB_DATABASE",
    show_envvar=True,
    metavar="URL",
    help="Such as postgresql://waggle@db.example.com/waggle.",
)


@click.group(invoke_without_command=True)
@database_option
@click.option("--host", default="127.0.0.1", show_default=True, help="It speaks plain HTTP: put a TLS proxy before it.")
@click.option("--port", type=click.IntRange(0, 65535), default=8333, show_default=True)
@click.option(
    "--lease",
    type=click.FloatRange(1, 3600),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="How long a runner may be silent before its task counts as interrupted.",
)
@click.pass_context
def hub(context: click.Context, database: str | None, host: str, port: int, lease: float) -> None:
    """Serve teams from PostgreSQL."""
    if not (find_spec("psycopg") and find_spec("psycopg_pool")):
        from waggle.cli.package import command_to_add

        raise WaggleError(f"The hub needs PostgreSQL's driver, which is an extra; run `{command_to_add('hub')}`.")
    context.obj = database
    if context.invoked_subcommand is None:
        from datetime import timedelta

        from waggle.hub.server import serve

        with contextlib.suppress(KeyboardInterrupt):
            serve(_checked(database), host, port, timedelta(seconds=lease))


@hub.command()
@click.argument("team")
@click.argument("name")
@database_option
@json_option
@click.pass_obj
def admin(inherited: str | None, team: str, name: str, database: str | None, as_json: bool) -> None:
    """Invite NAME as an admin of TEAM, which is founded if it is new."""
    from waggle.hub.founding import appoint

    invitation = appoint(_checked(database or inherited), team, name).model_dump(mode="json")
    show(invitation, as_json, lambda _: describe_invitation(invitation, "HUB_URL"))


@hub.command()
@database_option
@click.pass_obj
def restored(inherited: str | None, database: str | None) -> None:
    """Run this after restoring a backup, before any hub starts."""
    from waggle.hub.founding import mark_restored

    stopped = mark_restored(_checked(database or inherited))
    click.echo(f"Sidecars will send their notes again. Unfinished tasks now marked interrupted: {stopped:,}.", err=True)


def describe_invitation(invitation: Json, url: str) -> Iterator[str]:
    until = when(invitation["expiresAt"])
    yield styled(f"This admits one machine as {invitation['member']} ({invitation['role']}), until {until}:")
    yield f"\n  waggle team join {styled(url)} {styled(invitation['code'])}"


def _checked(database: str | None) -> str:
    scheme, _, rest = (database or "").strip().partition("://")
    if scheme not in ("postgresql", "postgres"):
        raise BadInput("The hub needs PostgreSQL; set WAGGLE_HUB_DATABASE to a URL that starts with postgresql://.")
    return f"postgresql://{rest}"
