"""OpenClaw."""

from waggle.tools.tool import Tool

TOOL = Tool(
    "openclaw",
    "OpenClaw",
    __name__,
    rank=7,
    session_variables=("OPENCLAW_SHELL",),
    skill_folders=("$OPENCLAW_STATE_DIR/skills", "~/.openclaw/skills"),
)
