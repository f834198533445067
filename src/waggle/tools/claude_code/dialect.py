"""What Claude Code's hooks say."""

from dataclasses import dataclass, replace
from pathlib import Path

from waggle.executor import Env
from waggle.tools.claude_code import route, settings
from waggle.tools.claude_code.program import PROGRAM
from waggle.tools.claude_code.transcripts import is_typed
from waggle.tools.config_files import BadConfig, text_at
from waggle.tools.hook_events import Dialect, HookEvent, Payload
from waggle.tools.hook_payloads import MAX_CONTEXT_CHARS, absolute, parse_claude_style, reply_claude_style
from waggle.tools.reading import Failures
from waggle.tools.routes import Address, agreed

_FAILURES = Failures(PROGRAM, None)
_LIMITS = {"rate_limit": _FAILURES.rate_limited(), "billing_error": _FAILURES.no_credit()}


@dataclass(frozen=True)
class ClaudeDialect:
    managed_dir: Path = settings.MANAGED_DIR

    max_context_chars = MAX_CONTEXT_CHARS

    def claims(self, payload: Payload) -> bool:
        return False

    def parse(self, payload: Payload, env: Env) -> HookEvent | None:
        event = parse_claude_style(payload, "prompt_id")
        if event is None or (event.type == "user-prompt-submit" and not is_typed(event.text)):
            return None
        if payload["hook_event_name"] == "StopFailure":
            return replace(event, limit=_LIMITS.get(text_at(payload, "error") or ""))
        return event

    def address(self, payload: Payload, env: Env) -> Address:
        try:
            if not payload and "CLAUDECODE" not in env:
                return route.session_destination(settings.load(env, self.managed_dir).effective_env)
            # A session hands its children the settings that it applied. If the files say otherwise, it was started
            # with other settings or they have changed since, and either could be what the next request follows.
            project = absolute(env.get("CLAUDE_PROJECT_DIR") or payload.get("cwd"))
            configured = settings.session_env(env, project, self.managed_dir)
        except BadConfig:
            return Address()
        return agreed(map(route.session_destination, (env, configured)))

    def reply(self, event: HookEvent, context: str) -> bytes:
        return reply_claude_style(event, context)


DIALECT: Dialect = ClaudeDialect()
