"""Anthropic's desktop app. It has no hooks."""

from waggle.tools.tool import Tool

TOOL = Tool("claude-desktop", "Claude Desktop", __name__, rank=2, destination="anthropic")
