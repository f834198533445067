"""How Waggle's MCP server gets into a tool's configuration, and what is known of that tool as a client."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from waggle.errors import Conflict, WaggleError
from waggle.executor import LOCAL, UNKNOWN, Env
from waggle.settings import Home, own_python
from waggle.tools import find_tool
from waggle.tools.config_files import Table, subtable, text_at
from waggle.tools.editing.document import Document
from waggle.tools.editing.draft import Draft
from waggle.tools.environment import home
from waggle.tools.routes import Address
from waggle.tools.tool import Tool

NAME = "waggle"


@dataclass(frozen=True)
class Server:
    """A command that runs `waggle mcp`."""

    program: str
    home: str | None
    projects: tuple[str, ...] = ()

    @classmethod
    def of(cls, entry: Table) -> Server | None:
        """Ours is known by its shape, so that one from another venv, or written by hand, is known too."""
        parts = (entry.get("command"), entry.get("args"))
        words = [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]
        if not any((os.path.basename(word), after) == (NAME, "mcp") for word, after in pairwise(words)):
            return None
        waggle_home = text_at(subtable(entry, "env") or subtable(entry, "environment"), "WAGGLE_HOME")
        return cls(words[0], waggle_home, tuple(path for flag, path in pairwise(words) if flag == "--project"))

    def args(self, tool_id: str) -> list[str]:
        """It starts in the user's project, whose modules and PYTHONPATH must not stand in for ours."""
        grants = [word for project in self.projects for word in ("--project", project)]
        return ["-E", "-P", "-m", "waggle", "mcp", "--tool", tool_id, *grants]


@dataclass(frozen=True)
class Session:
    """What a server can tell of the session that calls it."""

    env: Env
    folder: Path | None
    meta: Table
    """The `_meta` of the call."""
    argv: list[str]
    """Of the process that started the server. Empty if it cannot be read."""


class McpSetup:
    """A tool's `mcp_setup.py` exports an instance of a subclass as `MCP_SETUP`."""

    servers_at: tuple[str, ...] = ("mcpServers",)
    moved_by: tuple[str, ...] = ()
    """The variables that put its files elsewhere."""
    client_names: tuple[str, ...] = ()
    """What it calls itself in `initialize`."""
    starts_in_project = True
    takes_grants = False
    """Whether it works in no folder at all, so that the user must choose its projects."""
    hides_model = False
    """Whether a session can move to another provider without its MCP servers being able to tell."""
    approves_calls = False
    """Whether installing also lets it call Waggle's tools without asking."""

    def __init__(self, tool_id: str) -> None:
        self.tool_id = tool_id
        """Tools that share their files share it."""

    def config(self, files: Draft, env: Env) -> Document:
        """The file that lists its servers."""
        raise NotImplementedError

    def entry(self, server: Server, env: Env) -> Table:
        return {"command": server.program, "args": server.args(self.tool_id), "env": {"WAGGLE_HOME": server.home}}

    def address(self, session: Session) -> Address:
        """Where the session's model requests go."""
        dialect = find_tool(self.tool_id).dialect
        return dialect.address({}, session.env) if dialect else Address()

    def destination(self, session: Session, names: Mapping[str, str]) -> str:
        named = self.address(session).named(self.tool_id, names)
        # That its usual model is local is too little to send private notes on. That the tool is, is the user's word.
        return names.get(self.tool_id, UNKNOWN) if named == LOCAL and self.hides_model else named

    def is_called(self, name: str) -> bool:
        return name.lower() in self.client_names

    def registered(self, files: Draft, env: Env) -> Table:
        """Whatever goes by our name."""
        return subtable(self.config(files, env).table(*self.servers_at), NAME)

    def add(self, files: Draft, env: Env, server: Server) -> None:
        config, taken = self.config(files, env), self.registered(files, env)
        if taken and not Server.of(taken):
            raise Conflict(f"{config.path} has another MCP server called {NAME}; rename it and try again.")
        config.set((*self.servers_at, NAME), self.entry(server, env))

    def remove(self, files: Draft, env: Env) -> None:
        if Server.of(self.registered(files, env)):
            self.config(files, env).remove((*self.servers_at, NAME))


@dataclass(frozen=True)
class McpState:
    configured: bool = False
    projects: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    stale: bool = False
    """Whether it is this home's, and runs a program that is gone or another installation's."""
    other_homes: tuple[str, ...] = ()


def can_be_project(folder: Path, env: Env) -> bool:
    return not home(env).resolve().is_relative_to(folder.resolve())


def mcp_state(tool: Tool, waggle_home: Home, env: Env) -> McpState:
    """Never raises, and starts no process."""
    if (setup := tool.mcp_setup) is None:
        return McpState()
    try:
        entry = setup.registered(Draft(), env)
    except (WaggleError, OSError, ValueError) as error:
        return McpState(problems=(str(error),))
    if (server := Server.of(entry)) is None:
        return McpState()
    is_here = server.home in (None, str(waggle_home.path))
    is_gone = os.path.isabs(server.program) and not os.path.isfile(server.program)
    is_stale = is_here and (is_gone or _is_another_python(server.program))

    def problems() -> Iterator[str]:
        repair = f"run `waggle mcp install {tool.id}`"
        if not is_here:
            yield f"The MCP server is that of the Waggle in {server.home}; to move it here, {repair}."
        if is_gone:
            yield f"The MCP server runs {server.program}, which is gone; {repair}."
        elif is_stale:
            yield f"The MCP server runs {server.program}, which is not this installation's Python; {repair}."
        if entry.get("enabled") is False or entry.get("disabled") is True:
            yield f"The MCP server is switched off; switch it on in {tool.name}."
        if setup.takes_grants and not server.projects:
            yield f"No project is open to {tool.name}; {repair} in each that it may use."

    return McpState(is_here, server.projects, tuple(problems()), is_stale, () if is_here else (str(server.home),))


def _is_another_python(program: str) -> bool:
    """By its folder, as the Python of every venv is a link to the same one."""
    path = Path(program)
    return (
        path.is_absolute()
        and path.name.startswith("python")
        and path.parent.resolve() != Path(own_python()).parent.resolve()
    )
