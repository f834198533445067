"""Answers one MCP request. Nothing is kept between requests."""

import json

from pydantic import ValidationError

from waggle import __version__, jsonrpc
from waggle.errors import BadInput
from waggle.jsonrpc import Json
from waggle.sidecar.auth import Caller
from waggle.sidecar.explanations import explain
from waggle.sidecar.mcp.tools import INSTRUCTIONS, TOOLS
from waggle.sidecar.mcp.visitors import Origin, Visitor, receive
from waggle.sidecar.pace import Pace
from waggle.sidecar.services import Services
from waggle.wire import clip, first_problem

VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
"""Those that begin with `initialize`. A newer client falls back to it when `server/discover` is not found."""


def answer(request: Json, caller: Caller, services: Services, pace: Pace) -> Json:
    params = request.get("params") or {}

    def visitor() -> Visitor:
        meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
        return receive(caller, Origin.model_validate(request.get("origin", {})), meta, services)

    try:
        match request["method"]:
            case "initialize":
                return jsonrpc.result(request["id"], _greeting(params.get("protocolVersion")))
            case "ping":
                return jsonrpc.result(request["id"], {})
            case "tools/list":
                projects = list(visitor().projects)
                return jsonrpc.result(request["id"], {"tools": [tool.listing(projects) for tool in TOOLS.values()]})
            case "tools/call" if tool := TOOLS.get(str(params.get("name"))):
                call = tool.model_validate(params.get("arguments") or {})
                agent = visitor().agent(call.project, services)
                if cost := call.cost():
                    pace.spend(agent.tool, agent.workspace.id, cost | {"bytes": len(call.model_dump_json())})
                return jsonrpc.tool_result(request["id"], call.run(agent, services))
            case "tools/call":
                problem = f"There is no such tool; choose from {', '.join(TOOLS)}."
                return jsonrpc.error(request["id"], jsonrpc.INVALID_PARAMS, problem)
            case method:
                return jsonrpc.error(request["id"], jsonrpc.METHOD_NOT_FOUND, f"Method not found: {clip(method, 80)}")
    except Exception as error:
        return jsonrpc.refusal(request, _sentence(error))


def _greeting(wanted: object) -> Json:
    return {
        "protocolVersion": wanted if wanted in VERSIONS else VERSIONS[0],
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "waggle", "title": "Waggle", "version": __version__},
        "instructions": INSTRUCTIONS,
    }


def _sentence(error: Exception) -> str:
    if isinstance(error, ValidationError):
        error = BadInput(f"The call cannot be used ({clip(first_problem(error.errors()), 300)}); correct it.")
    return str(json.loads(bytes(explain(error).body))["error"])
