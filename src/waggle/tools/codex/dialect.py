"""What Codex's hooks say, in the terminal and in the desktop app."""

from dataclasses import dataclass, replace
from pathlib import Path

from waggle.executor import Env
from waggle.tools.codex import config, rollout, route
from waggle.tools.config_files import BadConfig
from waggle.tools.hook_events import Dialect, HookEvent, Payload
from waggle.tools.hook_payloads import MAX_CONTEXT_CHARS, absolute, parse_claude_style, reply_claude_style
from waggle.tools.routes import Address


@dataclass(frozen=True)
class CodexDialect:
    system_dir: Path = config.SYSTEM_DIR

    max_context_chars = MAX_CONTEXT_CHARS

    def claims(self, payload: Payload) -> bool:
        return False

    def parse(self, payload: Payload, env: Env) -> HookEvent | None:
        return parse_claude_style(payload, "turn_id")

    def address(self, payload: Payload, env: Env) -> Address:
        try:
            return route.destination(config.load(env, self.system_dir), env, route.Payer("unknown"))
        except BadConfig:
            return Address()

    def reply(self, event: HookEvent, context: str) -> bytes:
        return reply_claude_style(event, context)


DIALECT: Dialect = CodexDialect()
