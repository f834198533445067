"""opencode loads every file in its plugins folder, so there is no config to edit and no trust step."""

from pathlib import Path

from waggle.errors import Conflict
from waggle.tools.hook_plugins import is_current, plugin_hooks, plugin_source
from waggle.tools.hook_setup import Findings, Site
from waggle.tools.opencode.config import config_dir


class OpencodeHooks:
    tool_id = "opencode"
    flags = ()
    moved_by = ("XDG_CONFIG_HOME",)

    def add(self, site: Site, *, trust: bool) -> None:
        path = _plugin(site)
        if site.files.read(path) and not plugin_hooks(site, path):
            raise Conflict(f"{path} is not Waggle's plugin; rename it and try again.")
        site.files.write(path, plugin_source(__package__, site.hook))

    def remove(self, site: Site) -> None:
        if plugin_hooks(site, _plugin(site)):
            site.files.write(_plugin(site), None)

    def inspect(self, site: Site) -> Findings:
        hooks = plugin_hooks(site, _plugin(site))
        return Findings(hooks, complete=bool(hooks), current=is_current(__package__, site, _plugin(site)))


def _plugin(site: Site) -> Path:
    return config_dir(site.env) / "plugins/waggle.js"


HOOK_SETUP = OpencodeHooks()
