"""What the dialects have in common: reading the fields of a payload, and the hook protocol that Claude Code began."""

import json
import re
from dataclasses import replace
from pathlib import Path

from waggle.tools.config_files import text_at
from waggle.tools.hook_calls import detailed
from waggle.tools.hook_events import EventType, HookEvent, Payload

MAX_CONTEXT_CHARS = 9_000
"""Claude Code, Codex, Cursor and Hermes all cut or set aside a hook's output at about 10,000 characters."""

_SUBJECTS = ("command", "cmd", "file_path", "filePath", "notebook_path", "path", "pattern", "url", "query")
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+?)\r?$", re.MULTILINE)


def absolute(path: object) -> Path | None:
    """A relative path would be taken from the sidecar's folder, not the tool's."""
    return Path(path) if isinstance(path, str) and path.startswith("/") and "\0" not in path else None


def subject(arguments: object) -> str:
    """The command or path that a tool call is about. Never the text that it writes."""
    if not isinstance(arguments, dict):
        return ""
    for value in arguments.values():
        if isinstance(value, str) and value.startswith("*** Begin Patch"):
            return " ".join(_PATCHED.findall(value))
    return next(filter(None, (text_at(arguments, key) for key in _SUBJECTS)), "")


def tool_use(event: HookEvent, kind: EventType, payload: Payload, call_id: str | None) -> HookEvent | None:
    if (name := text_at(payload, "tool_name")) is None:
        return None
    event = replace(event, type=kind, tool_name=name, text=subject(payload.get("tool_input")), step_id=call_id)
    return detailed(event, payload)


def parse_claude_style(payload: Payload, turn_key: str) -> HookEvent | None:
    """The events that Claude Code and Codex report in the same words."""
    if (session_id := text_at(payload, "session_id")) is None:
        return None
    event = HookEvent("stop", session_id, absolute(payload.get("cwd")), step_id=text_at(payload, turn_key))
    match payload:
        case {"hook_event_name": "PreToolUse"}:
            return tool_use(event, "pre-tool-use", payload, text_at(payload, "tool_use_id"))
        case {"hook_event_name": "PostToolUse" | "PostToolUseFailure"}:
            return tool_use(event, "post-tool-use", payload, text_at(payload, "tool_use_id"))
        case {"agent_id": str(agent_id)} if agent_id:
            return None  # A sub-agent talks with its parent, not with the person.
        case {"hook_event_name": "SessionStart"}:
            is_fresh = payload.get("source") != "resume"
            return replace(event, type="session-start", takes_context=True, opens_context=is_fresh)
        case {"hook_event_name": "UserPromptSubmit", "prompt": str(prompt)}:
            return replace(event, type="user-prompt-submit", text=prompt, takes_context=True)
        case {"hook_event_name": "Stop"}:
            return replace(event, text=text_at(payload, "last_assistant_message") or "")
        case {"hook_event_name": "StopFailure"}:
            return event  # Its `last_assistant_message` is the text of the error.
        case {"hook_event_name": "PreCompact"}:
            return replace(event, type="pre-compact")
        case {"hook_event_name": "SessionEnd"}:
            return replace(event, type="session-end")
    return None


def reply_claude_style(event: HookEvent, context: str) -> bytes:
    name = "SessionStart" if event.type == "session-start" else "UserPromptSubmit"
    return json.dumps({"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}).encode()
