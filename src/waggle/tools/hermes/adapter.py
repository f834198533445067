"""Hermes as a `HeadlessTool`."""

from waggle.tools.enclosure import EnclosedTool, assistant
from waggle.tools.headless import HeadlessTool
from waggle.tools.hermes import command, route
from waggle.tools.hermes.locator import LOCATOR
from waggle.tools.hermes.program import PROGRAM
from waggle.tools.hermes.reader import HermesReader

ADAPTER: HeadlessTool = EnclosedTool(
    assistant("hermes", PROGRAM.name, startup_s=4),
    PROGRAM,
    LOCATOR,
    route.route,
    command.invocation,
    HermesReader,
    route.logins,
    credential_variables=frozenset({"NOUS_API_KEY"}),
    switched_off=("skills", "context compression", "addresses set in Hermes's .env"),
    notices=(
        "Hermes adds its own memory, your profile, SOUL.md, the folder's path and git status, and its AGENTS.md.",
        "Hermes can read files outside the workspace, though not Waggle's.",
        "Hermes takes the prompt as an argument, which other users of this machine can see; 131 kB is the most.",
    ),
)
