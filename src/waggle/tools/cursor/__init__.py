"""The Cursor editor and its terminal agent."""

from waggle.tools.tool import Tool

TOOL = Tool(
    "cursor",
    "Cursor",
    __name__,
    rank=3,
    session_variables=("CURSOR_AGENT",),
    skill_folders=("~/.cursor/skills",),
    destination="cursor",
)
