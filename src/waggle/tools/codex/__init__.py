"""OpenAI's Codex CLI."""

from waggle.tools.tool import Tool

TOOL = Tool(
    "codex",
    "Codex CLI",
    __name__,
    rank=4,
    session_variables=("CODEX_THREAD_ID", "CODEX_SANDBOX"),
    rerouting=r"(-c|--config=)?(\w+_base_url|model_providers)\b[^=]*=",
    skill_folders=("$CODEX_HOME/skills", "~/.codex/skills"),
)
