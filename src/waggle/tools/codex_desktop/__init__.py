"""OpenAI's desktop app. It shares its configuration, and so its hooks, with the Codex CLI."""

from waggle.tools.tool import Tool

TOOL = Tool("codex-desktop", "Codex Desktop", __name__, rank=5, destination="openai")
