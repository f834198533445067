"""Putting Waggle's hook into a tool, checking it, and taking it out.

This works in-process, so that hooks can be removed with no sidecar and a broken store.
"""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from waggle.cli.config_edits import describe_change, diff_lines, dry_run_option, summary_lines, tool_argument, warn
from waggle.cli.terminal import (
    ask,
    bold,
    has_terminal,
    json_option,
    need_consent,
    say,
    show,
    styled,
    table,
    when,
    yes_option,
)
from waggle.client import Json
from waggle.errors import WaggleError
from waggle.settings import Home

if TYPE_CHECKING:
    from waggle.tools.editing.installation import Plan
    from waggle.tools.hook_commands import Action, HookCommands

ACTIONS: dict[Action, str] = {
    "install": "Add Waggle's hooks to TOOL's configuration, or repair them.",
    "verify": "Say whether TOOL's hooks are configured, trusted and firing.",
    "uninstall": "Take Waggle's hooks out of TOOL's configuration, and nothing else.",
}


@click.group()
def hooks() -> None:
    """Let a tool's everyday sessions feed memory, and draw on it.

    `waggle tools` lists the tools.
    """


def _add_command(action: Action) -> None:
    @hooks.command(action, help=ACTIONS[action])
    @tool_argument
    @yes_option
    @dry_run_option
    @json_option
    def command(tool: str, yes: bool, dry_run: bool, as_json: bool) -> None:
        commands = _commands(tool)

        def confirm(plan: Plan) -> None:
            if not as_json or not yes:
                say(*diff_lines(plan.diff))
            if action == "install":
                say(_disclosure(commands))
            need_consent(f"{action.capitalize()} the hooks?", yes)

        result = commands.run(action, trust=True, dry_run=dry_run, confirm=confirm).model_dump(mode="json")
        if as_json or result["ok"] or action == "verify":
            show(result, as_json, _describe_state if action == "verify" else describe_change)
        warn(result)
        if action == "install" and result["ok"] and Home().paused.exists():
            say(styled("Hooks do nothing until `waggle up`.", fg="yellow"))
        if not result["ok"]:
            raise WaggleError(result["error"])


for _action in ACTIONS:
    _add_command(_action)


def offer_hooks(tool_ids: Iterable[str], yes: bool) -> list[str]:
    """Offer hooks to these tools, and a repair to any with stale ones, until told no. Returns those that got them."""
    from waggle.tools import find_tool, load_tools

    if not yes and not has_terminal():
        return []
    offers: dict[str, HookCommands] = {}
    stale = [tool.id for tool in load_tools().values() if tool.hook_setup and _commands(tool.id).state().stale]
    for tool_id in (*tool_ids, *stale):
        if setup := find_tool(tool_id).hook_setup:
            offers.setdefault(setup.tool_id, _commands(tool_id))
    return [commands.tool.id for commands in offers.values() if _is_wanting(commands) and _offer(commands, yes)]


def _is_wanting(commands: HookCommands) -> bool:
    state = commands.state()
    return not commands.is_declined and (not state.configured or state.trusted is False or state.stale)


class _Declined(Exception):
    pass


def _offer(commands: HookCommands, yes: bool) -> bool:
    def confirm(plan: Plan) -> None:
        say(*summary_lines(plan.diff, f"waggle hooks install {commands.tool.id}"), _disclosure(commands))
        if not yes and ask(f"Install the hooks in {commands.tool.name}? [y/N]") not in ("y", "yes"):
            raise _Declined

    try:
        result = commands.run("install", trust=True, confirm=confirm)
    except _Declined:
        commands.decline()
        say(f"You will not be asked again; `waggle hooks install {commands.tool.id}` adds them.")
        return False
    say(styled(result.error or result.stdout))
    warn(result.model_dump())
    return result.ok


def _commands(tool_id: str) -> HookCommands:
    from waggle.tools.hook_commands import HookCommands

    return HookCommands(tool_id.lower(), Home(), os.environ)


def _disclosure(commands: HookCommands) -> str:
    name = commands.tool.name
    trust = "" if commands.state().trusted is None else f" This also tells {name} to trust these hooks, and no others."
    return (
        f"Your prompts in {name} and its answers will be remembered, and notes captured from them may be sent to "
        f"other agents in the same project.{trust}"
    )


def _describe_state(result: Json) -> list[str]:
    words = {True: "yes", False: "no", None: "not needed"}
    rows = {
        "Configured": words[result["configured"]],
        "Trusted": words[result["trusted"]],
        "Last seen firing": when(result["lastSeenAt"]) if result["lastSeenAt"] else "never",
    }
    return table([[bold(label), text] for label, text in rows.items()])
