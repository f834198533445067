"""Anthropic's Claude Code."""

from waggle.tools.tool import Tool

TOOL = Tool(
    "claude-code",
    "Claude Code",
    __name__,
    rank=1,
    session_variables=("CLAUDECODE",),
    skill_folders=("$CLAUDE_CONFIG_DIR/skills", "~/.claude/skills"),
)
