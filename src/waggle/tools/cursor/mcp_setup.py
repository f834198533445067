"""Cursor's servers, in the user's `mcp.json`. It names the open folders as roots."""

from waggle.executor import Env
from waggle.tools.editing.document import Document
from waggle.tools.editing.draft import Draft
from waggle.tools.editing.json_format import JSON5
from waggle.tools.environment import home
from waggle.tools.mcp_setup import McpSetup


class CursorMcp(McpSetup):
    client_names = ("cursor", "cursor-vscode")
    starts_in_project = False

    def config(self, files: Draft, env: Env) -> Document:
        return files.open(home(env) / ".cursor/mcp.json", JSON5)


MCP_SETUP = CursorMcp("cursor")
