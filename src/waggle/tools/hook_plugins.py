"""The JavaScript file through which a tool that has no command hooks runs ours."""

import json
import re
from importlib.resources import files
from pathlib import Path

from waggle.tools.hook_setup import Hook, Site

_STRING = r'"(?:[^"\\\n]|\\["\\]|\\u[0-9a-f]{4})*"'
_ARRAY_OF_STRINGS = re.compile(rf"\[{_STRING}(?:,\s*{_STRING})*\]")


def plugin_source(package: str, hook: Hook) -> str:
    return (files(package) / "plugin.js").read_text("utf-8").replace("__WAGGLE_HOOK__", json.dumps(hook.argv))


def plugin_hooks(site: Site, path: Path) -> list[Hook]:
    """What the plugin at `path` runs. Empty if there is none, or it is somebody else's."""
    source = (site.files.read(path) or b"").decode(errors="replace")
    arrays = (json.loads(array, strict=False) for array in _ARRAY_OF_STRINGS.findall(source))
    return list(filter(None, map(Hook.among, arrays)))
