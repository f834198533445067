"""OpenClaw's hooks are a plugin. Ours lies in Waggle's home, where it outlives a venv, and `openclaw.json` names it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from waggle import __version__
from waggle.executor import Env
from waggle.tools.editing.document import Document
from waggle.tools.editing.json_format import JSON5
from waggle.tools.environment import home
from waggle.tools.hook_plugins import is_current, plugin_hooks, plugin_source
from waggle.tools.hook_setup import Findings, Site
from waggle.wire import sha256

ID = "waggle"
PATHS, ENTRY, ALLOW = ("plugins", "load", "paths"), ("plugins", "entries", ID), ("plugins", "allow")
MANIFESTS = {
    "package.json": {"name": ID, "version": __version__, "type": "module", "openclaw": {"extensions": ["./index.js"]}},
    "openclaw.plugin.json": {
        "id": ID,
        "name": "Waggle",
        "activation": {"onStartup": True},
        "configSchema": {"type": "object", "additionalProperties": False},
    },
}


class OpenClawHooks:
    tool_id = "openclaw"
    flags = ()
    moved_by = ("OPENCLAW_CONFIG_PATH", "OPENCLAW_STATE_DIR", "OPENCLAW_HOME")

    def add(self, site: Site, *, trust: bool) -> None:
        folder = _plugin_folder(site)
        site.files.write(folder / "index.js", plugin_source(__package__, site.hook))
        for name, manifest in MANIFESTS.items():
            site.files.write(folder / name, json.dumps(manifest, indent=2) + "\n")

        config = _config(site)
        paths = config.items(*PATHS)
        position = next((index for index, path in enumerate(paths) if _is_ours(path)), len(paths))
        config.set((*PATHS, position), str(folder))
        config.set(ENTRY, {"enabled": True, "hooks": {"allowConversationAccess": True}})
        if _is_left_out(config):
            config.append(ALLOW, ID)

    def remove(self, site: Site) -> None:
        config = _config(site)
        if ID in config.table(*ENTRY[:-1]):
            config.remove(ENTRY)
        config.discard(PATHS, _is_ours)
        if config.items(*ALLOW) != [ID]:  # Emptying the list would allow every plugin.
            config.discard(ALLOW, lambda name: name == ID)
        for name in ("index.js", *MANIFESTS):
            site.files.write(_plugin_folder(site) / name, None)

    def inspect(self, site: Site) -> Findings:
        config = _config(site)
        folders = [Path(path) for path in config.items(*PATHS) if _is_ours(path)]
        hooks = [hook for folder in folders for hook in plugin_hooks(site, folder / "index.js")]
        has_manifests = all(site.files.read(folder / name) for folder in folders for name in MANIFESTS)
        complete = bool(hooks and has_manifests and config.table(*ENTRY))
        current = all(is_current(__package__, site, folder / "index.js") for folder in folders)
        return Findings(hooks, complete, obstacles=list(_obstacles(config)) if complete else [], current=current)


def config_path(env: Env) -> Path:
    def named(variable: str, tilde: Path) -> Path | None:
        value = env.get(variable, "").strip()
        return Path(re.sub(r"^~(?=/|$)", lambda _: str(tilde), value)).absolute() if value else None

    base = named("OPENCLAW_HOME", home(env)) or home(env)
    state = named("OPENCLAW_STATE_DIR", base) or base / ".openclaw"
    return named("OPENCLAW_CONFIG_PATH", base) or state / "openclaw.json"


def _config(site: Site) -> Document:
    return site.files.open(config_path(site.env), JSON5)


def _plugin_folder(site: Site) -> Path:
    """One for each config file, so that uninstalling from one profile leaves the others their plugin."""
    return site.own_folder / f"openclaw-plugin-{sha256(str(config_path(site.env)))[:8]}"


def _is_ours(path: object) -> bool:
    return isinstance(path, str) and re.search(r"/hooks/openclaw-plugin-[0-9a-f]{8}$", path) is not None


def _is_left_out(config: Document) -> bool:
    """An empty list allows every plugin, and naming ours in it would shut the others out."""
    allowed = config.items(*ALLOW)
    return bool(allowed) and ID not in allowed


def _obstacles(config: Document) -> Iterator[str]:
    if config.table("plugins").get("enabled") is False:
        yield f"`plugins.enabled` in {config.path} turns every plugin off; set it to true."
    if ID in config.items("plugins", "deny"):
        yield f"`plugins.deny` in {config.path} names Waggle; take it out of that list."
    hooks = config.table(*ENTRY, "hooks")
    if hooks.get("allowPromptInjection") is False:
        yield f"`allowPromptInjection` in {config.path} keeps notes out of prompts; remove that setting."
    if _is_left_out(config) or config.table(*ENTRY).get("enabled") is False or not hooks.get("allowConversationAccess"):
        yield f"{config.path} does not let the plugin see conversations; run `waggle hooks install openclaw`."


HOOK_SETUP = OpenClawHooks()
