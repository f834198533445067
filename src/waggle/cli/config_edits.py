"""Showing an edit to a tool's configuration."""

from collections.abc import Iterator

import click

from waggle.cli.terminal import printable, say, styled
from waggle.client import Json

dry_run_option = click.option("--dry-run", is_flag=True, help="Show the diff and change nothing.")


def diff_lines(diff: str) -> list[str]:
    colours = {"+": "green", "-": "red", "@": "cyan"}
    return [click.style(line, fg=colours.get(line[:1])) for line in printable(diff).splitlines()]


def warn(result: Json) -> None:
    for problem in result["problems"]:
        if problem != result.get("error"):
            say(styled(problem, fg="yellow"))


def describe_change(result: Json) -> Iterator[str]:
    if result["dryRun"]:
        yield from diff_lines(result["diff"])
    yield styled(result["stdout"])
