"""Nous Research's Hermes Agent."""

from waggle.tools.tool import Tool

TOOL = Tool(
    "hermes",
    "Hermes Agent",
    __name__,
    rank=6,
    session_variables=("HERMES_SESSION_ID", "HERMES_SESSION_KEY"),
    rerouting=r"--(provider|base[-_]url)(=|$)",
    skill_folders=("$HERMES_HOME/skills", "~/.hermes/skills"),
)
