"""What Cursor's hooks say, by its documentation."""

import json
from dataclasses import replace

from waggle.executor import Env
from waggle.tools.config_files import text_at
from waggle.tools.hook_events import Dialect, HookEvent, Payload
from waggle.tools.hook_payloads import MAX_CONTEXT_CHARS, absolute, tool_use
from waggle.tools.routes import Address


class CursorDialect:
    max_context_chars = MAX_CONTEXT_CHARS

    def claims(self, payload: Payload) -> bool:
        """Cursor also runs the hooks in Claude Code's settings."""
        return "cursor_version" in payload

    def parse(self, payload: Payload, env: Env) -> HookEvent | None:
        if (session_id := text_at(payload, "conversation_id") or text_at(payload, "session_id")) is None:
            return None
        # The user's hooks run in `~/.cursor`, and a payload's `cwd` is only that of one command.
        roots = payload.get("workspace_roots")
        root = absolute(roots[0]) if isinstance(roots, list) and roots else None
        event = HookEvent("stop", session_id, root, step_id=text_at(payload, "generation_id"))
        match payload:
            case {"hook_event_name": "sessionStart"}:
                return replace(event, type="session-start", takes_context=True, opens_context=True)
            case {"hook_event_name": "beforeSubmitPrompt", "prompt": str(prompt)}:
                return replace(event, type="user-prompt-submit", text=prompt, takes_context=True)
            case {"hook_event_name": "afterAgentResponse", "text": str(answer)}:  # Its own `stop` has no text.
                return replace(event, text=answer)
            case {"hook_event_name": "preToolUse"}:
                return tool_use(event, "pre-tool-use", payload, text_at(payload, "tool_use_id"))
            case {"hook_event_name": "postToolUse" | "postToolUseFailure"}:
                return tool_use(event, "post-tool-use", payload, text_at(payload, "tool_use_id"))
            case {"hook_event_name": "preCompact"}:
                return replace(event, type="pre-compact")
            case {"hook_event_name": "sessionEnd"}:
                return replace(event, type="session-end")
        return None

    def address(self, payload: Payload, env: Env) -> Address:
        """Whatever the model, and even with the user's own key, requests pass through Cursor's servers."""
        return Address("cursor")

    def reply(self, event: HookEvent, context: str) -> bytes:
        verdict = {"continue": True} if event.type == "user-prompt-submit" else {}
        return json.dumps({**verdict, "additional_context": context}).encode()


DIALECT: Dialect = CursorDialect()
