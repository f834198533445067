"""Claude Desktop's servers. Its chats have no folder, so the user grants it projects one by one."""

import sys
from pathlib import Path

from waggle.executor import Env
from waggle.tools.editing.document import Document
from waggle.tools.editing.draft import Draft
from waggle.tools.editing.json_format import JSON
from waggle.tools.environment import home
from waggle.tools.mcp_setup import McpSetup, Session
from waggle.tools.routes import Address


class ClaudeDesktopMcp(McpSetup):
    moved_by = ("XDG_CONFIG_HOME",)
    client_names = ("claude-ai",)
    starts_in_project = False
    takes_grants = True

    def config(self, files: Draft, env: Env) -> Document:
        if sys.platform == "darwin":
            folder = home(env) / "Library/Application Support"
        else:
            folder = Path(env.get("XDG_CONFIG_HOME") or home(env) / ".config").absolute()
        return files.open(folder / "Claude/claude_desktop_config.json", JSON)

    def address(self, session: Session) -> Address:
        return Address("anthropic")


MCP_SETUP = ClaudeDesktopMcp("claude-desktop")
