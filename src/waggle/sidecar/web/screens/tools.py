"""Tools: the launcher, and the edits that connect a tool."""

from waggle.sidecar.routes.executors import Inquiry, find_denials
from waggle.sidecar.routes.hooks import HookRequest, run_hook_command
from waggle.sidecar.routes.mcp import McpRequest, run_mcp_command
from waggle.sidecar.routes.tools import detect_tools, list_processes
from waggle.sidecar.web.visit import Context, Visit
from waggle.tools import find_tool


def tools(visit: Visit) -> Context:
    return {"processes": list_processes(visit.services).processes}


def detected(visit: Visit) -> Context:
    found = detect_tools(visit.services)
    denials = find_denials(Inquiry(workspace_id=visit.workspace.id), visit.services).denials
    return {"tools": [*found.tools, *found.more_tools], "denials": denials, **tools(visit)}


def change(visit: Visit) -> Context:
    """A dry run of the edit, for the person to read before agreeing to it."""
    tool, is_mcp = find_tool(visit.text("tool")), visit.text("what") == "mcp"
    action = "uninstall" if visit.text("action") == "uninstall" else "install"
    body = {"id": tool.id, "action": action, **({"workspaceId": visit.workspace.id} if is_mcp else {})}
    dry = {**body, "dryRun": True, "trust": True}
    result = (
        run_mcp_command(McpRequest.model_validate(dry), visit.services)
        if is_mcp
        else run_hook_command(HookRequest.model_validate(dry), visit.services)
    )
    return {"tool": tool, "is_mcp": is_mcp, "body": body, "result": result}
