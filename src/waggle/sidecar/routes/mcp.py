"""The MCP endpoint, and registering it in a tool."""

import json
import threading

from fastapi import APIRouter, Response

from waggle import jsonrpc
from waggle.sidecar.context import Calling, Paced, Wired, WithEnv
from waggle.sidecar.mcp.protocol import answer
from waggle.sidecar.routes.posting import Body
from waggle.tools.mcp_commands import Action, McpCommandResult, McpCommands

router, shared = APIRouter(tags=["tools"]), APIRouter(tags=["mcp"])
_one_at_a_time = threading.Lock()


class McpRequest(WithEnv):
    id: str
    action: Action
    dry_run: bool = False
    workspace_id: str | None = None
    """The project to open to an app that works in no folder."""


@shared.post("/mcp")
def serve_mcp(body: Body, caller: Calling, services: Wired, pace: Paced) -> Response:
    """One JSON-RPC message: MCP's Streamable HTTP, with no session and no stream."""
    try:
        message = jsonrpc.parse(body)
    except jsonrpc.Fault as fault:
        return _reply(fault.reply, 400)
    if not message.keys() >= {"id", "method"}:
        return Response(status_code=202)
    return _reply(answer(message, caller, services, pace), 200)


@router.post("/api/tools/mcp")
def run_mcp_command(request: McpRequest, services: Wired) -> McpCommandResult:
    project = services.memory.workspaces.get(request.workspace_id).root if request.workspace_id else None
    commands = McpCommands(request.id, services.home, request.environment(services), project)
    with _one_at_a_time:
        return commands.run(request.action, dry_run=request.dry_run)


def _reply(message: jsonrpc.Json, status: int) -> Response:
    """In ASCII, since an id is echoed even if it is not valid Unicode."""
    return Response(json.dumps(message), status, media_type="application/json")
