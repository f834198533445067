"""Trades the owner's token, which no route returns, for lesser credentials."""

from pathlib import Path

from fastapi import APIRouter
from pydantic import PositiveInt

from waggle.errors import BadInput, Forbidden
from waggle.executor import UNKNOWN
from waggle.memory.workspaces import WorkspaceName
from waggle.sidecar.auth import AGENT_S, LINK, OWNER, SESSION_S, Caller
from waggle.sidecar.context import Calling, Wired, WithEnv
from waggle.tools import find_tool
from waggle.tools.rerouting import is_rerouted
from waggle.wire import Model

router, shared = APIRouter(tags=["credentials"]), APIRouter(tags=["credentials"])


class Credential(Model):
    token: str
    workspace_id: str | None = None


class AgentShell(WithEnv):
    path: Path
    pid: PositiveInt | None = None
    workspace_id: WorkspaceName | None = None


@router.post("/api/auth/agents", status_code=201)
def become_agent(shell: AgentShell, caller: Calling, services: Wired) -> Credential:
    """A token for the agent whose shell has this environment and folder. The sidecar works out its destination."""
    _check_holds_token(caller)
    env = shell.environment(services)
    tools = sorted({tool for name, tool in services.agent_variables.items() if env.get(name)})
    if not tools:
        raise BadInput("This environment is not that of an agent's shell; use your own token.")
    # One agent inside another: either might be the reader.
    destination = UNKNOWN
    tool = find_tool(tools[0])
    if len(tools) == 1 and tool.dialect and not (shell.pid and is_rerouted(tool, shell.pid)):
        destination = tool.dialect.address({}, env).named(tool.id, services.config().destinations)
    workspace = services.memory.open(shell.path, shell.workspace_id)
    agent = Caller(role="agent", tool="+".join(tools), workspace_id=workspace.id, destination=destination)
    return Credential(token=services.keys.issue(agent, AGENT_S), workspace_id=workspace.id)


@router.post("/api/auth/links", status_code=201)
async def create_link(caller: Calling, services: Wired) -> Credential:
    """A code that a browser can trade, once and within two minutes, for a session."""
    _check_holds_token(caller)
    return Credential(token=services.keys.issue_link())


@shared.post("/api/auth/sessions", status_code=201)
async def open_session(caller: Calling, services: Wired) -> Credential:
    """A bearer token rather than a cookie, which every other server on localhost would receive too."""
    if caller is not LINK:
        raise Forbidden("A session is opened with a link's code; ask for a link first.")
    return Credential(token=services.keys.issue(Caller(role="browser"), SESSION_S))


def _check_holds_token(caller: Caller) -> None:
    if caller is not OWNER:
        raise Forbidden("Only the owner's token can make credentials; `waggle token` prints it.")
