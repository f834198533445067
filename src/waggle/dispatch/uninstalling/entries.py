"""Waggle's hooks and MCP entries, in every configuration that it has put them in."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from waggle.dispatch.uninstalling.step import Kind, Step, refuse
from waggle.errors import WaggleError
from waggle.executor import Env
from waggle.settings import Home
from waggle.tools import load_tools
from waggle.tools.config_files import stamp
from waggle.tools.editing.draft import Draft
from waggle.tools.hook_commands import HookCommands
from waggle.tools.mcp_commands import McpCommands

Commands = HookCommands | McpCommands
Feature = Callable[[Env], Commands]
_UNUSABLE = (WaggleError, OSError, ValueError)


def entry_steps(home: Home, env: Env, notes: list[str]) -> list[Step]:
    """The last to go in comes out first, so that a file that has both gets its first bytes back."""
    features: list[Feature] = []
    for tool in load_tools().values():  # An app that reads its CLI's files is dealt with as that CLI.
        if tool.hook_setup and tool.hook_setup.tool_id == tool.id:
            features.append(partial(HookCommands, tool.id, home))
        if tool.mcp_setup and tool.mcp_setup.tool_id == tool.id:
            features.append(partial(McpCommands, tool.id, home, project=None))

    def installed_at(feature: Feature) -> int:
        return (stamp(feature(env).installation.record) or (0, 0, 0))[2]

    return [
        step
        for feature in sorted(features, key=installed_at, reverse=True)
        for step in _steps(feature, home, env, notes)
    ]


def _steps(feature: Feature, home: Home, env: Env, notes: list[str]) -> Iterator[Step]:
    here = feature(env)
    kind: Kind = "hooks" if isinstance(here, HookCommands) else "mcp"
    what, tool = "the hooks" if kind == "hooks" else "the MCP server", here.tool.name
    recorded = {file for file in here.installation.files if not file.is_relative_to(home.hooks)}
    covered: set[Path] = set()
    usual = {name: value for name, value in env.items() if name not in here.setup.moved_by}
    for variables in (env, usual, *_guesses(usual, here.setup.moved_by, recorded)):
        commands = feature(variables)
        files = _files_of(commands)
        if not (files if variables in (env, usual) else files & recorded) - covered:
            continue
        covered |= files
        ours = sorted(file for file in files if file in recorded or _names_us(file))
        if others := [other for other in commands.state().other_homes if Home(Path(other)).is_in_use]:
            notes.append(f"This leaves {what} in {tool} to the Waggle in {others[0]}.")
        elif _has_work(commands, files):
            names = ", ".join(str(file) for file in ours if not file.is_relative_to(home.hooks))
            yield Step(kind, f"remove {what} from {tool}" + (names and f" ({names})"), partial(_remove, commands))
    for file in filter(_names_us, sorted(recorded - covered)):
        by_hand = partial(refuse, "It could not be reached; mend what else failed, or edit it by hand.")
        yield Step(kind, f"remove {what} from {tool} ({file})", by_hand)


def _guesses(usual: Env, variables: Sequence[str], recorded: set[Path]) -> Iterator[Env]:
    """The record has files and not variables, so each variable is tried on each file and the folders above it."""
    for file in sorted(recorded):
        yield from ({**usual, name: str(place)} for place in (*file.parents[:2], file) for name in variables)


def _files_of(commands: Commands) -> set[Path]:
    """Those that removing reads."""
    draft = Draft()
    with contextlib.suppress(*_UNUSABLE):
        commands.remove(draft)
    return set(draft.before)


def _has_work(commands: Commands, files: set[Path]) -> bool:
    try:
        return bool(commands.installation.uninstall(commands.remove).writes)
    except _UNUSABLE:  # A broken file that we were never in is no failure of ours.
        return any(map(_names_us, files))


def _names_us(file: Path) -> bool:
    try:
        return file.is_file() and b"waggle" in file.read_bytes()
    except OSError:
        return os.path.exists(file)


def _remove(commands: Commands) -> None:
    result = commands.run("uninstall", trust=False) if isinstance(commands, HookCommands) else commands.run("uninstall")
    if result.error:
        refuse(result.error)
