"""What Codex's hooks say, in the terminal and in the desktop app."""

from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

from waggle.executor import Env, Failure
from waggle.tools.codex import config, rollout, route
from waggle.tools.codex.program import PROGRAM
from waggle.tools.config_files import BadConfig
from waggle.tools.hook_events import Dialect, HookEvent, Payload
from waggle.tools.hook_payloads import MAX_CONTEXT_CHARS, absolute, parse_claude_style, reply_claude_style
from waggle.tools.reading import Failures
from waggle.tools.routes import Address, Payer
from waggle.wire import now

_FAILURES = Failures(PROGRAM, None)
_STILL_NEWS = timedelta(minutes=15)
"""A session can be closed long after its last turn met a limit that named no end."""


@dataclass(frozen=True)
class CodexDialect:
    system_dir: Path = config.SYSTEM_DIR

    max_context_chars = MAX_CONTEXT_CHARS

    def claims(self, payload: Payload) -> bool:
        return False

    def parse(self, payload: Payload, env: Env) -> HookEvent | None:
        event = parse_claude_style(payload, "turn_id")
        if event and event.type == "session-end":  # No hook fires when a turn fails.
            return replace(event, limit=_limit(rollout.last_failure(absolute(payload.get("transcript_path")))))
        return event

    def address(self, payload: Payload, env: Env) -> Address:
        try:
            variants = config.variants(env, self.system_dir)
        except BadConfig, OSError:
            return Address()
        if not payload and not env.get("CODEX_THREAD_ID"):
            return route.destination(variants[0], env, Payer("unknown"))
        # Only the rollout shows what `--profile`, `--oss` or `-c` chose.
        provider = rollout.current_provider(absolute(payload.get("transcript_path")))
        return route.session_destination(variants, env, provider)

    def reply(self, event: HookEvent, context: str) -> bytes:
        return reply_claude_style(event, context)


def _limit(failure: rollout.TurnFailure | None) -> Failure | None:
    if failure is None or failure.at is None or now() > (failure.resets_at or failure.at + _STILL_NEWS):
        return None
    match failure.error:
        case {"codex_error_info": "usage_limit_exceeded", "message": str(text)}:  # Running out of credit is one too.
            return _FAILURES.usage_limit(failure.resets_at) if "usage limit" in text else _FAILURES.no_credit()
        case {"codex_error_info": {"response_too_many_failed_attempts": {"http_status_code": 429}}}:
            return _FAILURES.rate_limited()
    return None


DIALECT: Dialect = CodexDialect()
