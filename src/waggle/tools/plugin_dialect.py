"""What Waggle's own JavaScript plugins say: Claude Code's events, with a few more fields.

`new_context` marks a prompt whose context holds no notes. `model` is the session's, as `provider/name`. `config` is the
part of the tool's configuration that names models and endpoints, with its includes and variables already resolved.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from waggle.executor import Env
from waggle.tools.config_files import BadConfig, Table, subtable, text_at
from waggle.tools.hook_events import HookEvent, Payload
from waggle.tools.hook_payloads import MAX_CONTEXT_CHARS, parse_claude_style
from waggle.tools.routes import Address, address, agreed

_PROVIDERS = {
    "anthropic": "https://api.anthropic.com",
    "deepseek": "https://api.deepseek.com",
    "google": "https://generativelanguage.googleapis.com",
    "groq": "https://api.groq.com",
    "mistral": "https://api.mistral.ai",
    "openai": "https://api.openai.com",
    "openai-codex": "https://chatgpt.com",
    "opencode": "https://opencode.ai",
    "openrouter": "https://openrouter.ai",
    "xai": "https://api.x.ai",
}


@dataclass(frozen=True)
class PluginDialect:
    typed: Callable[[str], str]
    """What the person typed, out of the prompt that the tool reports."""
    load_config: Callable[[Env], Table]
    endpoints: Callable[[Table, Payload, Env], Iterable[str | None]]
    """Every URL that the conversation may be sent to, and None for one that is not known."""

    max_context_chars = MAX_CONTEXT_CHARS

    def claims(self, payload: Payload) -> bool:
        return False

    def parse(self, payload: Payload, env: Env) -> HookEvent | None:
        event = parse_claude_style(payload, "turn_id")
        if event and event.type == "user-prompt-submit":
            return replace(event, text=self.typed(event.text), opens_context=payload.get("new_context") is True)
        return event and replace(event, takes_context=False, opens_context=False)

    def address(self, payload: Payload, env: Env) -> Address:
        if payload and not (text_at(payload, "model") and "config" in payload):
            return Address()
        try:
            config = subtable(payload, "config") if payload else self.load_config(env)
        except BadConfig:
            return Address()
        return agreed(map(address, self.endpoints(config, payload, env)))

    def reply(self, event: HookEvent, context: str) -> bytes:
        return context.encode()


def usual_endpoint(provider: str, env: Env) -> str | None:
    """For a provider whose address is not configured. None if a variable may have moved it: not every tool obeys."""
    usual, moved = _PROVIDERS.get(provider), env.get(f"{provider.upper()}_BASE_URL")
    return None if moved and address(moved) != address(usual) else usual
