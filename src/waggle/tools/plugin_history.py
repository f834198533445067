"""Reads the history of a tool that has one of Waggle's plugins as the plugin would have reported it."""

from waggle.executor import Env
from waggle.tools.config_files import Table
from waggle.tools.hook_events import Dialect
from waggle.tools.routes import Address


def as_typed(dialect: Dialect, prompt: str) -> str:
    event = dialect.parse({"hook_event_name": "UserPromptSubmit", "session_id": "-", "prompt": prompt}, {})
    return event.text if event else ""


def model_address(dialect: Dialect, model: str, config: Table, env: Env) -> Address:
    """`model` is `provider/name`, or empty if the record does not say."""
    return dialect.address({"model": model, "config": config} if model else {}, env)
