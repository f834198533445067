"""Handing work over."""

import click


@click.command()
def handoff() -> None:
    """Move a run or your own session to another executor."""
