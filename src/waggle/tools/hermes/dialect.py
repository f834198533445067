"""What Hermes's shell hooks say."""

import json
import re
from dataclasses import replace
from pathlib import Path

from waggle.executor import Env, Failure
from waggle.tools.config_files import BadConfig, Table, subtable, tables, text_at
from waggle.tools.hermes import config
from waggle.tools.hook_events import Dialect, HookEvent, Payload
from waggle.tools.hook_payloads import MAX_CONTEXT_CHARS, absolute, tool_use
from waggle.tools.routes import Address, address

_UNATTENDED = ("subagent", "cron")
# After a turn, Hermes has the model review it in the background under the same session id.
_REVIEW = re.compile(r"Review the conversation above and (consider saving to memory|update the skill|update two)")
_NOT_TYPED = re.compile(r"\s*\[(IMPORTANT: |System: |ASYNC DELEGATION |CONTEXT COMPACTION |Continuing toward )")
_NOT_ANSWERED = re.compile(
    r"(^⚠️ (No reply|File-mutation verifier): |\A\(empty\)\Z|\AI apologize, but I encountered (an error|repeated)).*",
    re.MULTILINE | re.DOTALL,
)


class HermesDialect:
    max_context_chars = MAX_CONTEXT_CHARS

    def claims(self, payload: Payload) -> bool:
        return False

    def parse(self, payload: Payload, env: Env) -> HookEvent | None:
        extra = subtable(payload, "extra")
        prompt = _text(extra.get("user_message"))
        if (session_id := text_at(payload, "session_id")) is None:
            return None
        event = HookEvent("stop", session_id, _project(payload, env), step_id=text_at(extra, "turn_id"))
        match payload.get("hook_event_name"):
            case "pre_tool_call":
                return tool_use(event, "pre-tool-use", payload, _call_id(extra))
            case "post_tool_call":
                return tool_use(event, "post-tool-use", payload, _call_id(extra))
            case _ if extra.get("platform") in _UNATTENDED or _REVIEW.match(prompt):
                return None
            case "on_session_start":
                return replace(event, type="session-start")
            case "pre_llm_call" if not _NOT_TYPED.match(prompt):
                is_first = extra.get("is_first_turn") is True
                return replace(
                    event, type="user-prompt-submit", text=prompt, takes_context=True, opens_context=is_first
                )
            case "post_llm_call":
                return replace(event, text=_NOT_ANSWERED.sub("", _text(extra.get("assistant_response"))).rstrip())
            case "api_request_error" if limit := _limit(extra):
                return replace(event, limit=limit)
            case "on_session_finalize":  # `on_session_end` is only the end of a turn.
                return replace(event, type="session-end")
        return None

    def address(self, payload: Payload, env: Env) -> Address:
        extra = subtable(payload, "extra")
        if url := text_at(extra, "base_url"):
            return address(url)
        try:
            return config.destination(config.load(env), env, text_at(extra, "model"))
        except BadConfig:
            return Address()

    def reply(self, event: HookEvent, context: str) -> bytes:
        return json.dumps({"context": context}).encode()


def _project(payload: Payload, env: Env) -> Path | None:
    """The agent works in `TERMINAL_CWD`, which is a folder of this machine only for the local terminal."""
    moved = absolute(env.get("TERMINAL_CWD")) if env.get("TERMINAL_ENV", "local") == "local" else None
    return moved or absolute(payload.get("cwd"))


def _text(message: object) -> str:
    """A message with images is a list of parts."""
    return (
        message
        if isinstance(message, str)
        else "\n".join(filter(None, (text_at(part, "text") for part in tables(message))))
    )


def _call_id(extra: Table) -> str | None:
    """Some servers number their calls from nought in every reply."""
    return " ".join(filter(None, (text_at(extra, key) for key in ("api_request_id", "tool_call_id")))) or None


def _limit(error: Table) -> Failure | None:
    match error:
        case {"retryable": True, "retry_count": int(retries), "max_retries": int(most)} if retries + 1 < most:
            return None
        case {"reason": "rate_limit" | "upstream_rate_limit"}:
            return Failure(kind="rate_limited", message="Hermes is being rate limited; wait a little.")
        case {"reason": "billing"}:
            return Failure(kind="quota", message="Hermes has run out of credit; check the account's billing.")
    return None


DIALECT: Dialect = HermesDialect()
