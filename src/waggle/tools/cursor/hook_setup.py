"""Cursor's hooks, in the user's `hooks.json`. There is no trust step."""

from waggle.tools.editing.json_format import JSON
from waggle.tools.environment import home
from waggle.tools.hook_setup import Findings, Site
from waggle.tools.hook_tables import HookTable

# Never a permission event such as `preToolUse`: there, a hook that prints nothing can block the action.
EVENTS = ("sessionStart", "beforeSubmitPrompt", "afterAgentResponse", "postToolUse", "preCompact", "sessionEnd")


class CursorHooks:
    tool_id = "cursor"
    flags = ()
    moved_by = ()

    def add(self, site: Site, *, trust: bool) -> None:
        table = _table(site)
        if "version" not in table.document.data:
            table.document.set(("version",), 1)
        table.add(site.hook.shell_command)

    def remove(self, site: Site) -> None:
        table = _table(site)
        if table.entries():
            table.remove()
            if table.document.data == {"version": 1} and "version" not in table.document.original:
                table.document.remove(("version",))

    def inspect(self, site: Site) -> Findings:
        return _table(site).findings()


def _table(site: Site) -> HookTable:
    return HookTable(site.files.open(home(site.env) / ".cursor/hooks.json", JSON), EVENTS)


HOOK_SETUP = CursorHooks()
