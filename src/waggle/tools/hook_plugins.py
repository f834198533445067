"""The JavaScript file through which a tool that has no command hooks runs ours."""

import json
import re
from importlib.resources import files
from pathlib import Path

from waggle.tools.hook_setup import Hook, Site

_STRING = r'"(?:[^"\\\n]|\\["\\]|\\u[0-9a-f]{4})*"'
_ARRAY_OF_STRINGS = re.compile(rf"\[{_STRING}(?:,\s*{_STRING})*\]")
_RELAY_IMPORT = re.compile(r'(?m)^import .* from "\.\./hook_relay\.js";\n')


def plugin_source(package: str, hook: Hook) -> str:
    """One file, with `hook_relay.js` in place of its import: opencode runs every file and export as a plugin."""
    relay = re.sub(r"(?m)^export ", "", (files(__package__) / "hook_relay.js").read_text("utf-8"))
    source = _RELAY_IMPORT.sub(lambda _: relay, (files(package) / "plugin.js").read_text("utf-8"))
    return source.replace("__WAGGLE_HOOK__", json.dumps(hook.argv))


def is_current(package: str, site: Site, path: Path) -> bool:
    """Whether the plugin at `path` is this version's, whichever installation it runs."""
    return all(site.files.read(path) == plugin_source(package, hook).encode() for hook in plugin_hooks(site, path))


def plugin_hooks(site: Site, path: Path) -> list[Hook]:
    """What the plugin at `path` runs. Empty if there is none, or it is somebody else's."""
    source = (site.files.read(path) or b"").decode(errors="replace")
    arrays = (json.loads(array, strict=False) for array in _ARRAY_OF_STRINGS.findall(source))
    return list(filter(None, map(Hook.among, arrays)))
