"""opencode's servers, in whichever of its config files the user has."""

from waggle.executor import Env
from waggle.tools.config_files import Table
from waggle.tools.editing.document import Document
from waggle.tools.editing.draft import Draft
from waggle.tools.editing.json_format import JSON5
from waggle.tools.mcp_setup import NAME, McpSetup, Server
from waggle.tools.opencode.config import config_dir, config_files
from waggle.tools.opencode.hook_setup import HOOK_SETUP


class OpencodeMcp(McpSetup):
    moved_by = HOOK_SETUP.moved_by
    servers_at = ("mcp",)
    client_names = ("opencode",)
    hides_model = True

    def config(self, files: Draft, env: Env) -> Document:
        """The one that has our entry, else the one that outranks the others."""
        existing = [files.open(path, JSON5) for path in reversed(config_files(env)) if files.read(path) is not None]
        candidates = [each for each in existing if NAME in each.table(*self.servers_at)] or existing
        return candidates[0] if candidates else files.open(config_dir(env) / "opencode.json", JSON5)

    def entry(self, server: Server, env: Env) -> Table:
        command = [server.program, *server.args(self.tool_id)]
        return {"type": "local", "command": command, "environment": {"WAGGLE_HOME": server.home}}


MCP_SETUP = OpencodeMcp("opencode")
