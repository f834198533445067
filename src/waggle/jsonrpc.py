"""JSON-RPC 2.0 as MCP uses it, for the relay and the sidecar alike."""

import json
from typing import Any

Json = dict[str, Any]

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32601, -32602, -32603


class Fault(Exception):
    """A message that cannot be acted on."""

    def __init__(self, code: int, problem: str, request_id: object = None) -> None:
        self.reply = error(request_id, code, problem)


def parse(data: bytes) -> Json:
    """A request, a notification or a response."""
    try:
        message = json.loads(data)
    except ValueError, RecursionError:
        raise Fault(PARSE_ERROR, "The message is not JSON; send one JSON object on each line.") from None
    if not isinstance(message, dict):
        raise Fault(INVALID_REQUEST, "The message is not an object; send requests one at a time.")
    if "method" not in message and message.keys() & {"result", "error"}:
        return message
    if type(message.get("id", 0)) not in (str, int):
        raise Fault(INVALID_REQUEST, "The id cannot be used; give a string or a whole number.")
    if not isinstance(message.get("method"), str) or not isinstance(message.get("params") or {}, dict):
        raise Fault(
            INVALID_REQUEST, "This is not a request; give a method, and an object as params.", message.get("id")
        )
    return message


def result(request_id: object, value: Json) -> Json:
    return {"jsonrpc": "2.0", "id": request_id, "result": value}


def error(request_id: object, code: int, problem: str) -> Json:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": problem}}


def tool_result(request_id: object, text: str, *, failed: bool = False) -> Json:
    return result(request_id, {"content": [{"type": "text", "text": text}], "isError": failed})


def refusal(request: Json, problem: str) -> Json:
    """A tool's failure is a result, because that is what a client shows its model."""
    if request["method"] == "tools/call":
        return tool_result(request["id"], problem, failed=True)
    return error(request["id"], INTERNAL_ERROR, problem)
