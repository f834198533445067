"""What `plugin.js` relays from opencode."""

import re

from waggle.tools.hook_events import Dialect
from waggle.tools.opencode import config
from waggle.tools.plugin_dialect import PluginDialect

_QUOTED = re.compile(r'"((?:\\"|[^"])*+)"')


def _typed(prompt: str) -> str:
    """`opencode run` puts quotes around an argument that has a space."""
    return found[1].replace('\\"', '"') if (found := _QUOTED.fullmatch(prompt)) else prompt


DIALECT: Dialect = PluginDialect(_typed, config.load, config.endpoints)
