"""Putting Waggle's hook into a tool, checking it, and taking it out."""

import click


@click.group()
def hooks() -> None:
    """Let a tool's everyday sessions feed memory, and draw on it."""
