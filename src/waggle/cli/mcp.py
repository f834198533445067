"""The MCP server that agents start, and its place in their configuration.

Installing works in-process, so that the server can be removed with no sidecar and a broken store.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from waggle.cli.config_edits import (
    describe_change,
    diff_lines,
    dry_run_option,
    is_agents_shell,
    summary_lines,
    tool_argument,
    warn,
)
from waggle.cli.terminal import ask, has_terminal, json_option, need_consent, say, show, styled, yes_option
from waggle.client import Client
from waggle.errors import Forbidden, WaggleError
from waggle.settings import Home

if TYPE_CHECKING:
    from waggle.tools.editing.installation import Plan
    from waggle.tools.mcp_commands import Action, McpCommands

ACTIONS: dict[Action, str] = {
    "install": "Register Waggle's MCP server in TOOL, or repair its entry.",
    "uninstall": "Take Waggle's MCP server out of TOOL's configuration, and nothing else.",
}


@click.group(invoke_without_command=True)
@click.option("--tool", metavar="TOOL", help="The tool that starts the server, which decides what it may be sent.")
@click.option("--project", "projects", metavar="FOLDER", multiple=True, help="A project that is open to it.")
@click.pass_context
def mcp(context: click.Context, tool: str | None, projects: tuple[str, ...]) -> None:
    """Let any agent recall and remember over MCP.

    With no command, this is the server, on stdin and stdout.
    """
    if context.invoked_subcommand is None:
        from waggle.mcp_relay import relay

        if os.isatty(0):
            say("This is the server that a tool starts; `waggle mcp install TOOL` registers it. Ctrl-D ends it.")
        if Home().is_uninstalled:  # Some tool still has an entry for us, and that is not the user's wish to start.
            os.environ["WAGGLE_AUTOSTART"] = "0"
        relay(tool and tool.lower(), projects)


def _add_command(action: Action) -> None:
    @mcp.command(action, help=ACTIONS[action])
    @tool_argument
    @yes_option
    @dry_run_option
    @json_option
    def command(tool: str, yes: bool, dry_run: bool, as_json: bool) -> None:
        from waggle.tools.mcp_commands import McpCommands

        commands = McpCommands(tool.lower(), Home(), os.environ, _project() if action == "install" else None)

        def confirm(plan: Plan) -> None:
            if action == "install" and commands.projects and is_agents_shell():
                raise Forbidden("An agent cannot open a project to an app; run this in your own terminal.")
            if not as_json or not yes:
                say(*diff_lines(plan.diff))
            if action == "install":
                say(styled(" ".join(_disclosure(commands))))
            need_consent(f"{action.capitalize()} the MCP server?", yes)

        result = commands.run(action, dry_run=dry_run, confirm=confirm).model_dump(mode="json")
        if as_json or result["ok"]:
            show(result, as_json, describe_change)
        warn(result)
        if not result["ok"]:
            raise WaggleError(result["error"])


for _action in ACTIONS:
    _add_command(_action)


def offer_mcp(tool_id: str) -> None:
    """Hooks tell a session of notes. To search conversations as well, its agent needs the server."""
    from waggle.tools import find_tool
    from waggle.tools.mcp_commands import McpCommands

    if not find_tool(tool_id).mcp_setup:
        return
    commands = McpCommands(tool_id, Home(), os.environ, _project())
    if not (diff := commands.run("install", dry_run=True).diff):
        return
    say(*summary_lines(diff, f"waggle mcp install {tool_id}"), styled(" ".join(_disclosure(commands))))
    if ask(f"Register the MCP server in {commands.tool.name} too? [y/N]") in ("y", "yes"):
        result = commands.run("install")
        say(styled(result.error or result.stdout))
        warn(result.model_dump())


def repair_mcp(yes: bool) -> None:
    """Offer to lead each entry that runs another Python, or one that is gone, to this one. It grants nothing new."""
    from waggle.tools import load_tools
    from waggle.tools.mcp_commands import McpCommands

    if not yes and not has_terminal():
        return
    for tool_id in dict.fromkeys(tool.mcp_setup.tool_id for tool in load_tools().values() if tool.mcp_setup):
        if (commands := McpCommands(tool_id, Home(), os.environ, None)).state().stale:
            say(*diff_lines(commands.run("install", dry_run=True).diff))
            if yes or ask(f"Repair the MCP server's entry in {commands.tool.name}? [y/N]") in ("y", "yes"):
                result = commands.run("install")
                say(styled(result.error or result.stdout))


def _project() -> Path:
    from waggle.memory.places import locate

    return locate(Client().folder).root


def _disclosure(commands: McpCommands) -> Iterator[str]:
    name, setup = commands.tool.name, commands.setup
    scope = ", ".join(commands.projects) or "the project that it works in"
    yield f"{name} will be able to search and add to the memory of {scope}, as far as `waggle policy` allows."
    if setup.approves_calls:
        yield "This also lets it call Waggle's tools without asking; none of them can run anything."
