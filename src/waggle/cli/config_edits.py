"""Showing an edit to a tool's configuration."""

import os
import re
from collections.abc import Iterator

import click

from waggle.cli.terminal import dim, printable, say, styled
from waggle.client import Json


def _complete_tool(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    from waggle.tools import load_tools

    return [tool_id for tool_id in load_tools() if tool_id.startswith(start)]


tool_argument = click.argument("tool", shell_complete=_complete_tool)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")


def is_agents_shell() -> bool:
    """Told without the sidecar, which may be down."""
    from waggle.tools import load_tools

    marks = [name for tool in load_tools().values() for name in tool.session_variables]
    return any(map(os.environ.get, [*marks, "WAGGLE_RUN_ID"]))


def diff_lines(diff: str) -> list[str]:
    colours = {"+": "green", "-": "red", "@": "cyan"}
    return [click.style(line, fg=colours.get(line[:1])) for line in printable(diff).splitlines()]


def summary_lines(diff: str, command: str) -> list[str]:
    """For set-up, where the diffs of every tool would scroll the questions off the screen."""
    files = re.findall(r"^\+\+\+ (.+)", diff, re.MULTILINE)
    return [
        "",
        *(styled(f"Waggle adds to {file}") for file in files),
        dim(f"`{command} --dry-run` shows the diff."),
    ]


def warn(result: Json) -> None:
    for problem in result["problems"]:
        if problem != result.get("error"):
            say(styled(problem, fg="yellow"))


def describe_change(result: Json) -> Iterator[str]:
    if result["dryRun"]:
        yield from diff_lines(result["diff"])
    yield styled(result["stdout"])
