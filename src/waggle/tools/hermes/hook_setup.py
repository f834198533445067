"""Hermes's hooks, in `config.yaml`. It skips each one whose event and exact command are not in its allowlist."""

import shlex

from waggle.tools.editing.document import Document
from waggle.tools.editing.json_format import JSON
from waggle.tools.editing.yaml_format import YAML
from waggle.tools.hermes.config import hermes_home
from waggle.tools.hook_setup import GUARD, Findings, Hook, Site
from waggle.tools.hook_tables import HookTable

EVENTS = (
    "on_session_start",
    "pre_llm_call",
    "pre_tool_call",
    "post_tool_call",
    "post_llm_call",
    "api_request_error",
    "on_session_finalize",
)


class HermesHooks:
    tool_id = "hermes"
    flags = ()
    moved_by = ("HERMES_HOME",)

    def add(self, site: Site, *, trust: bool) -> None:
        # Hermes starts no shell, but needs the guard: in versions after 0.19, exit 2 blocks the tool call.
        command = shlex.join(["/bin/sh", "-c", f'"$@" {GUARD}', "sh", *site.hook.argv])
        _table(site).add(command)
        if trust:
            allowlist = _allowlist(site)
            allowlist.discard(("approvals",), lambda approval: Hook.of(approval) and approval["command"] != command)
            for event, _ in _unapproved(site):
                allowlist.append(("approvals",), {"event": event, "command": command})

    def remove(self, site: Site) -> None:
        _table(site).remove()
        _allowlist(site).discard(("approvals",), Hook.of)

    def inspect(self, site: Site) -> Findings:
        table, allowlist = _table(site), _allowlist(site)
        obstacles = []
        if allowlist.has_bom:
            obstacles.append(f"Hermes cannot read {allowlist.path}; save it without a byte order mark.")
        if site.env.get("HERMES_SAFE_MODE", "").lower() in ("1", "true", "yes", "on"):
            obstacles.append("HERMES_SAFE_MODE turns every hook off; unset it.")
        return table.findings(obstacles, trusted=bool(table.entries()) and not _unapproved(site))


def _table(site: Site) -> HookTable:
    return HookTable(site.files.open(hermes_home(site.env) / "config.yaml", YAML), EVENTS)


def _allowlist(site: Site) -> Document:
    return site.files.open(hermes_home(site.env) / "shell-hooks-allowlist.json", JSON)


def _unapproved(site: Site) -> list[tuple[str, str]]:
    approved = [(each.get("event"), each["command"]) for each in _allowlist(site).items("approvals") if Hook.of(each)]
    wanted = dict.fromkeys((entry.event, entry.fields["command"]) for entry in _table(site).entries())
    return [pair for pair in wanted if pair not in approved]


HOOK_SETUP = HermesHooks()
