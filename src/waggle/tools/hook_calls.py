"""What a hook's payload says of a tool call beyond its subject. The tools agree on shapes more than on names."""

import re
from dataclasses import replace

from waggle.tools.config_files import Table, subtable, tables, text_at
from waggle.tools.hook_events import HookEvent, Payload, Todo
from waggle.tools.reading import parse_record

_WRITERS = re.compile(r"(multi|notebook)?edit|write(_file)?|(apply_)?patch|strreplace|delete", re.I)
_STATUSES = {"deleted": "cancelled"}


def is_writer(tool_name: str) -> bool:
    return bool(_WRITERS.fullmatch(tool_name))


def detailed(event: HookEvent, payload: Payload) -> HookEvent:
    event = replace(event, writes=is_writer(event.tool_name or ""))
    if not payload.get("agent_id"):  # A sub-agent's list is for its own errand.
        event = _with_plans(event, subtable(payload, "tool_input"), subtable(payload, "tool_response"))
    return _with_output(event, payload) if event.type == "post-tool-use" else event


def _with_plans(event: HookEvent, arguments: Table, response: Table) -> HookEvent:
    match event.tool_name, arguments:
        case (_, {"todos": list(items)}) | ("update_plan", {"plan": list(items)}):
            return replace(event, todos=tuple(map(_todo, tables(items))), amends_todos=arguments.get("merge") is True)
        case "TaskCreate", _ if task := subtable(response, "task"):  # Only the response has its id.
            return replace(event, todos=(_todo(arguments | task),), amends_todos=True)
        case "TaskUpdate", {"taskId": _}:
            return replace(event, todos=(_todo(arguments),), amends_todos=True)
        case "ExitPlanMode", _ if event.type == "post-tool-use" and response:  # Until then it may be turned down.
            return replace(event, plan=text_at(response, "plan") or text_at(arguments, "plan"))
    return event


def _todo(item: Table) -> Todo:
    status = text_at(item, "status") or ""
    text = text_at(item, "content") or text_at(item, "step") or text_at(item, "subject") or ""
    return Todo(str(item.get("id") or item.get("taskId") or "")[:40], text, _STATUSES.get(status, status)[:40])


def _with_output(event: HookEvent, payload: Payload) -> HookEvent:
    if error := text_at(payload, "error") or text_at(payload, "error_message"):
        return replace(event, output=error, failed=True)
    result = payload.get("tool_response", payload.get("tool_output", subtable(payload, "extra").get("result")))
    fields = parse_record(result.encode()) if isinstance(result, str) and result.startswith("{") else result
    if isinstance(fields, dict) and fields.keys() & {"stdout", "output"}:
        output = "\n".join(filter(None, (text_at(fields, key) for key in ("output", "stdout", "stderr"))))
        exit_code = fields.get("exit_code", fields.get("exitCode"))
        return replace(event, output=output, failed=exit_code != 0 if isinstance(exit_code, int) else None)
    return replace(event, output=result) if isinstance(result, str) else event
