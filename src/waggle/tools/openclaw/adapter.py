"""OpenClaw as a `HeadlessTool`."""

from waggle.tools.enclosure import EnclosedTool, assistant, project_instructions
from waggle.tools.headless import HeadlessTool
from waggle.tools.openclaw import command, route
from waggle.tools.openclaw.locator import LOCATOR
from waggle.tools.openclaw.program import PROGRAM
from waggle.tools.openclaw.reader import OpenClawReader

ADAPTER: HeadlessTool = EnclosedTool(
    assistant("openclaw", PROGRAM.name, startup_s=15),
    PROGRAM,
    LOCATOR,
    route.route,
    command.invocation,
    OpenClawReader,
    route.logins,
    instruction_files=lambda root, cwd, env: project_instructions("AGENTS.md", root, cwd, env),
    credential_variables=frozenset({"OPENCLAW_GATEWAY_TOKEN", "OPENCLAW_GATEWAY_PASSWORD"}),
    switched_off=("skills", "OpenClaw's own memory", "files outside the folder"),
    notices=("OpenClaw adds the time, the folder's path, and this machine's name and system.",),
)
