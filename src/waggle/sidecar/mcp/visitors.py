"""Works out which agent an MCP client is: its tool, its destination and the projects that it may reach.

This is done for every call, so a change of model or of `config.toml` counts at once.
"""

import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

import psutil
from pydantic import PositiveInt, TypeAdapter

from waggle.egress.gate import Audience
from waggle.errors import BadInput, Forbidden
from waggle.executor import UNKNOWN, Env
from waggle.jsonrpc import Json
from waggle.mcp_relay import IN_A_RUN
from waggle.memory.places import locate
from waggle.memory.workspaces import Workspace, WorkspaceName
from waggle.sidecar.auth import Caller
from waggle.sidecar.services import Services
from waggle.tools import find_tool, load_tools
from waggle.tools.mcp_setup import McpSetup, Session, can_be_project
from waggle.wire import Model

_WORKSPACE_NAME: TypeAdapter[str | None] = TypeAdapter(WorkspaceName | None)


class Origin(Model):
    """What the relay says of its client. The client itself chooses only `name` and `roots`."""

    tool: str | None = None
    name: str = ""
    env: dict[str, str] = {}
    folder: Path | None = None
    pid: PositiveInt | None = None
    roots: list[str] = []
    projects: list[Path] = []
    """Those that the user granted when installing."""


@dataclass(frozen=True)
class Agent:
    tool: str
    workspace: Workspace
    audience: Audience
    naming: str | None
    """While its destination is unknown: how the user can name it."""


@dataclass(frozen=True)
class Visitor:
    tool: str
    destination: str
    projects: Mapping[str, Workspace]
    naming: str | None = None

    def agent(self, project: str | None, services: Services) -> Agent:
        workspace = services.memory.current(self._choose(project).id)
        audience = Audience(workspace.id, self.destination, services.policies.of(workspace))
        return Agent(self.tool, workspace, audience, self.naming)

    def _choose(self, project: str | None) -> Workspace:
        if not self.projects:
            raise Forbidden(
                "No project is open to this client; the user can start it in a project's folder or, for an app,"
                " run `waggle mcp install TOOL` in that folder and restart the app."
            )
        fitting = [each for name, each in self.projects.items() if not project or project.lower() == name.lower()]
        if len(fitting) == 1:
            return fitting[0]
        raise BadInput(f"Say which project is meant; set `project` to one of: {', '.join(self.projects)}.")


def receive(caller: Caller, origin: Origin, meta: Json, services: Services) -> Visitor:
    """An agent's token says who it is. Whoever else calls is the agent that `origin` describes, and never the owner."""
    if caller.tool and caller.destination and caller.workspace_id:
        return Visitor(caller.tool, caller.destination, _by_name([services.memory.workspaces.get(caller.workspace_id)]))
    if services.records.exists(origin.env.get("WAGGLE_RUN_ID", "")):
        raise Forbidden(IN_A_RUN)  # The user confirmed what it is told.

    setups, names = _setups(origin, services.agent_variables), services.config().destinations
    label = re.sub(r"[^a-z0-9_.-]+", "-", origin.name[:60].lower()).strip("-") or "client"
    tool = "+".join(setup.tool_id for setup in setups) or f"mcp/{label}"
    session = Session(origin.env, origin.folder, meta, _argv(origin.pid))
    # One tool inside another, or started from another's entry: either might be the reader.
    found = {setup.destination(session, names) for setup in setups}
    destination = found.pop() if len(found) == 1 else names.get(tool, UNKNOWN)
    naming = (
        "Waggle cannot tell who receives this conversation, so it sends no memory. The user can name the vendor, or"
        f' `local`, with a line such as `"{tool}" = "anthropic"` under [destinations] in {services.home.config}.'
    )
    named = _WORKSPACE_NAME.validate_python(origin.env.get("WAGGLE_WORKSPACE_ID") or None)
    folders = filter(os.path.isdir, _folders(origin, setups))
    workspaces = [services.memory.workspaces.around(folder, named) for folder in folders]
    return Visitor(tool, destination, _by_name(workspaces), naming if destination == UNKNOWN else None)


def _setups(origin: Origin, variables: Mapping[str, str]) -> list[McpSetup]:
    """Of every tool that the client may be."""
    claimed = filter(None, [origin.tool, *(tool for name, tool in variables.items() if origin.env.get(name))])
    setups = [find_tool(tool_id).mcp_setup or McpSetup(tool_id) for tool_id in claimed]
    setups += [setup for tool in load_tools().values() if (setup := tool.mcp_setup) and setup.is_called(origin.name)]
    return sorted({setup.tool_id: setup for setup in setups}.values(), key=lambda setup: setup.tool_id)


def _argv(pid: int | None) -> list[str]:
    try:
        return psutil.Process(pid).cmdline() if pid else []
    except psutil.Error:
        return []


def _folders(origin: Origin, setups: list[McpSetup]) -> list[Path]:
    here = [origin.folder] if origin.folder and origin.folder != origin.folder.parent else []
    if here and setups and not origin.projects and all(setup.starts_in_project for setup in setups):
        return here
    roots = [Path(unquote(urlsplit(uri).path)) for uri in origin.roots if re.match(r"file://(localhost)?/", uri)]
    if roots or origin.projects:
        return roots or origin.projects
    return [folder for folder in here if not setups or _is_repository(folder, origin.env)]


def _is_repository(folder: Path, env: Env) -> bool:
    """An app starts its servers in `/`, at home or among its own files, and none of those is a project."""
    place = locate(folder)
    return place.birthmark is not None and can_be_project(place.root, env)


def _by_name(workspaces: list[Workspace]) -> dict[str, Workspace]:
    """Namesakes go by their paths."""
    distinct = {workspace.id: workspace for workspace in workspaces}.values()
    uses = Counter(workspace.name.lower() for workspace in distinct)
    return {each.name if uses[each.name.lower()] == 1 else str(each.root): each for each in distinct}
