"""opencode."""

from waggle.tools.tool import Tool

TOOL = Tool(
    "opencode",
    "opencode",
    __name__,
    rank=8,
    session_variables=("OPENCODE",),
    skill_folders=("$XDG_CONFIG_HOME/opencode/skills", "~/.config/opencode/skills"),
)
