"""What `plugin.js` relays from OpenClaw."""

import re

from waggle.tools.hook_events import Dialect
from waggle.tools.openclaw import config
from waggle.tools.plugin_dialect import PluginDialect

_TIMESTAMP = re.compile(r"\[[A-Za-z]{3} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]*\] *")
# A chat channel wraps the message in blocks about its sender, its thread and the channel.
_CHANNEL_BLOCK = re.compile(
    r"^Context: ⟦openclaw:ctx⟧$.*|^[^\n]*⟦openclaw:ctx⟧\n(```json\n.*?(^```$|\Z)|.*?(\n\n|\Z))",
    re.MULTILINE | re.DOTALL,
)


def _typed(prompt: str) -> str:
    text = _CHANNEL_BLOCK.sub("", prompt).strip()
    return text[stamp.end() :] if (stamp := _TIMESTAMP.match(text)) else text


DIALECT: Dialect = PluginDialect(_typed, config.load, config.endpoints)
