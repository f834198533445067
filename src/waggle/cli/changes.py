"""The changes that a run made in its worktree."""

import click

RUN_COMMANDS: list[click.Command] = []


@click.command()
def setup() -> None:
    """Say how a worktree of this project is made ready."""
