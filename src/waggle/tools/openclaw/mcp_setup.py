"""OpenClaw's servers, in `openclaw.json`. They start in the gateway's folder, which says nothing of an agent's."""

from waggle.executor import Env
from waggle.tools.config_files import Table
from waggle.tools.editing.document import Document
from waggle.tools.editing.draft import Draft
from waggle.tools.editing.json_format import JSON5
from waggle.tools.mcp_setup import McpSetup, Server
from waggle.tools.openclaw.hook_setup import HOOK_SETUP, config_path


class OpenClawMcp(McpSetup):
    moved_by = HOOK_SETUP.moved_by
    servers_at = ("mcp", "servers")
    client_names = ("openclaw-bundle-mcp",)
    starts_in_project = False
    takes_grants = True
    hides_model = True

    def config(self, files: Draft, env: Env) -> Document:
        return files.open(config_path(env), JSON5)

    def entry(self, server: Server, env: Env) -> Table:
        entry = super().entry(server, env)
        entry["env"]["OPENCLAW_CONFIG_PATH"] = str(config_path(env))
        return entry


MCP_SETUP = OpenClawMcp("openclaw")
