"""Claude Code's hooks, in the user's `settings.json`. There is no trust step."""

from collections.abc import Iterator

from waggle.errors import WaggleError
from waggle.tools.claude_code import settings
from waggle.tools.editing.json_format import JSON
from waggle.tools.hook_setup import Findings, Site
from waggle.tools.hook_tables import HookTable

EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
    "StopFailure",
    "PreCompact",
    "SessionEnd",
)


class ClaudeCodeHooks:
    tool_id = "claude-code"
    flags = ("--transcript",)
    moved_by = ("CLAUDE_CONFIG_DIR",)

    def add(self, site: Site, *, trust: bool) -> None:
        _table(site).add(site.hook.shell_command)

    def remove(self, site: Site) -> None:
        _table(site).remove()

    def inspect(self, site: Site) -> Findings:
        return _table(site).findings(list(_obstacles(site)))


def _table(site: Site) -> HookTable:
    return HookTable(site.files.open(settings.config_dir(site.env) / "settings.json", JSON), EVENTS, grouped=True)


def _obstacles(site: Site) -> Iterator[str]:
    user = _table(site).document
    if user.data.get("disableAllHooks"):
        yield f"`disableAllHooks` in {user.path} turns every hook off; remove that setting."
    try:
        settings.load(site.env, settings.MANAGED_DIR)  # One value of the wrong type voids the file, hooks and all.
        managed = site.files.open(settings.MANAGED_DIR / "managed-settings.json", JSON)
    except WaggleError as error:
        yield str(error)
        return
    for key in ("disableAllHooks", "allowManagedHooksOnly"):
        if managed.data.get(key):
            yield f"`{key}` in {managed.path} turns your hooks off; ask your administrator."


HOOK_SETUP = ClaudeCodeHooks()
