"""The pages of the manual, and the commands that they describe."""

import re
from pathlib import Path

import click

from waggle.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def commands(command=main, name="waggle", parent=None):
    """The context of each, a group before its members."""
    context = click.Context(command, parent, name, **command.context_settings)
    yield context
    for member in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(context, member), member, context)
