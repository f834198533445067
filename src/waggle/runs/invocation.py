"""What a launch would execute. It is only ever the program that detection finds."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from waggle.errors import BadInput
from waggle.tools import load_tools
from waggle.tools.environment import standalone
from waggle.tools.host import Host
from waggle.tools.locating import MISSING
from waggle.tools.tool import Tool


@dataclass(frozen=True)
class Invocation:
    program: Path
    args: tuple[str, ...]
    cwd: Path
    needs_terminal: bool
    variables: dict[str, str]
    """What Waggle adds to the caller's environment."""
    env: dict[str, str]
    """The whole environment, for a process that the sidecar starts."""

    @property
    def argv(self) -> list[str]:
        return [str(self.program), *self.args]

    def shell_command(self, *prefix: str) -> str:
        settings = [f"{name}={value}" for name, value in self.variables.items()]
        return f"cd {shlex.quote(str(self.cwd))} && {shlex.join([*prefix, 'env', *settings, *self.argv])}"


def invocation_of(
    tool: Tool, host: Host, args: Sequence[str], cwd: Path, workspace_id: str | None, expected: Path | None
) -> Invocation:
    found = tool.locator.find(host) if tool.locator else MISSING
    if found.path is None:
        raise BadInput(found.diagnostic or f"{tool.name} is not installed; `waggle tools` shows what is.")
    if expected and not (expected.is_absolute() and expected.resolve() == found.path.resolve()):
        raise BadInput(f"{tool.name} is at {found.path}, not {expected}; leave installedPath out, or detect again.")
    if not cwd.is_absolute() or not os.path.isdir(cwd):
        raise BadInput(f"{cwd} is not a folder; give as cwd the absolute path of one that exists.")

    # Whoever started the sidecar may have been in another workspace, run or session.
    inherited = {"WAGGLE_WORKSPACE_ID", "WAGGLE_RUN_ID"}.union(*(t.session_variables for t in load_tools().values()))
    env = {name: value for name, value in standalone(host.env).items() if name not in inherited}
    variables = {"WAGGLE_HOME": env["WAGGLE_HOME"]}
    if workspace_id:
        variables["WAGGLE_WORKSPACE_ID"] = workspace_id
    if (path := host.path_for(found.path)) != env["PATH"]:
        variables["PATH"] = path
    env |= variables | {"PWD": str(cwd)}
    return Invocation(found.path, tuple(args), cwd, found.needs_terminal, variables, env)
