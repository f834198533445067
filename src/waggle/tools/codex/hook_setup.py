"""Codex's hooks, in `hooks.json`. It skips each one whose hash is not in `config.toml` under the hook's position."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from pydantic.alias_generators import to_snake

from waggle.tools.codex.config import SYSTEM_DIR, codex_home
from waggle.tools.config_files import Table, subtable
from waggle.tools.editing.document import Document
from waggle.tools.editing.json_format import JSON
from waggle.tools.editing.toml_format import TOML
from waggle.tools.hook_setup import TIMEOUT_S, Findings, Site
from waggle.tools.hook_tables import Entry, HookTable
from waggle.wire import sha256

EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "PreCompact", "SessionEnd")
STATE = ("hooks", "state")


class CodexHooks:
    tool_id = "codex"
    flags = ("--transcript",)
    moved_by = ("CODEX_HOME",)

    def add(self, site: Site, *, trust: bool) -> None:
        table = _table(site)
        table.add(site.hook.shell_command)
        if trust:
            for entry in table.entries():
                _config(site).set((*STATE, _key(table, entry), "trusted_hash"), _hash(table, entry))

    def remove(self, site: Site) -> None:
        table, config = _table(site), _config(site)
        # By hash too: the user may have moved or deleted our entries, and left their trust behind.
        hashes = [_hash(table, entry) for entry in table.entries()]
        hashes += [_identity(event, {"command": site.hook.shell_command, "timeout": TIMEOUT_S}) for event in EVENTS]
        for key in config.table(*STATE):
            if key.startswith(f"{table.document.path}:") and _state(config, key).get("trusted_hash") in hashes:
                config.remove((*STATE, key))
        for entry in reversed(table.entries()):
            _close_gap(config, _key(table, entry), whole_group=table.is_alone(entry))
            table.remove_entry(entry)

    def inspect(self, site: Site) -> Findings:
        table, config = _table(site), _config(site)
        trusted = [
            _state(config, _key(table, each)).get("trusted_hash") == _hash(table, each) for each in table.entries()
        ]
        return table.findings(list(_obstacles(site)), trusted=bool(trusted) and all(trusted))


def _folder(site: Site) -> Path:
    """As Codex spells it in a trust key: it resolves the links in CODEX_HOME, and none in the default."""
    return codex_home(site.env).resolve() if site.env.get("CODEX_HOME") else codex_home(site.env)


def _table(site: Site) -> HookTable:
    return HookTable(site.files.open(_folder(site) / "hooks.json", JSON), EVENTS, grouped=True)


def _config(site: Site) -> Document:
    return site.files.open(_folder(site) / "config.toml", TOML)


def _state(config: Document, key: str) -> Table:
    return subtable(config.data, *STATE, key)


def _key(table: HookTable, entry: Entry) -> str:
    _, _, group, _, position = entry.keys
    return f"{table.document.path}:{to_snake(entry.event)}:{group}:{position}"


def _hash(table: HookTable, entry: Entry) -> str:
    return _identity(entry.event, entry.fields, table.document.table(*entry.keys[:3]).get("matcher"))


def _identity(event: str, fields: Table, matcher: object = None) -> str:
    """Codex's hash of a hook. It is worked out here because the desktop app comes with no CLI that we could ask."""
    handler = {"type": "command", "timeout": 600, "async": False}
    handler |= {key: fields[key] for key in ("command", "timeout", "async", "statusMessage") if key in fields}
    if event == "SessionEnd":
        handler["timeout"] = min(timeout, 3) if isinstance(timeout := fields.get("timeout"), int) else 1
    identity = {"event_name": to_snake(event), "hooks": [handler]}
    if matcher is not None and event not in ("UserPromptSubmit", "Stop"):
        identity["matcher"] = str(matcher)
    return "sha256:" + sha256(json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False))


def _close_gap(config: Document, key: str, *, whole_group: bool) -> None:
    """Forget the hook at `key`, and move the trust of those after it to the positions that they are about to have."""
    if key in config.table(*STATE):
        config.remove((*STATE, key))
    event, group, position = key.rsplit(":", 2)
    stem, gap, tail = (event, int(group), r":\d+") if whole_group else (f"{event}:{group}", int(position), "")
    matches = (re.fullmatch(rf"{re.escape(stem)}:(\d+)({tail})", other) for other in config.table(*STATE))
    for index, rest in sorted((int(match[1]), match[2]) for match in matches if match):
        if index == gap:
            config.remove((*STATE, f"{stem}:{index}{rest}"))
        elif index > gap:
            config.rename(STATE, f"{stem}:{index}{rest}", f"{stem}:{index - 1}{rest}")


def _obstacles(site: Site) -> Iterator[str]:
    table, config = _table(site), _config(site)
    hooks = table.document
    if hooks.has_bom:
        yield f"Codex cannot read {hooks.path}; save it without a byte order mark."
    for key in sorted(hooks.data.keys() - {"hooks", "description"}):
        yield f"Codex ignores all of {hooks.path} because of its `{key}`; remove that key."
    features = subtable(config.data, "features")
    if features.get("hooks", features.get("codex_hooks")) is False:
        yield f"`features` in {config.path} turns every hook off; set `hooks = true` there."
    for entry in table.entries():
        if _state(config, _key(table, entry)).get("enabled") is False:
            yield f"The {entry.event} hook is switched off; switch it on with /hooks in Codex."
    requirements = site.files.open(SYSTEM_DIR / "requirements.toml", TOML)
    if requirements.data.get("allow_managed_hooks_only"):
        yield f"`allow_managed_hooks_only` in {requirements.path} turns your hooks off; ask your administrator."


HOOK_SETUP = CodexHooks()
