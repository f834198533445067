"""opencode as a `HeadlessTool`, over ACP."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from waggle.executor import Env
from waggle.tools import acp
from waggle.tools.enclosure import EnclosedTool, project_instructions
from waggle.tools.headless import HeadlessTool
from waggle.tools.instructions import is_shareable
from waggle.tools.opencode import command, config, database, route
from waggle.tools.opencode.locator import LOCATOR
from waggle.tools.opencode.program import PROGRAM
from waggle.tools.profiles import coding_agent

_PEER = coding_agent("opencode", PROGRAM.name)
_WITHOUT_SHELL = 0.9


def _instruction_files(root: Path, cwd: Path, env: Env) -> list[Path]:
    own = config.config_dir(env) / "AGENTS.md"
    project = project_instructions("AGENTS.md", root, cwd, env) or project_instructions("CLAUDE.md", root, cwd, env)
    return [own, *project] if is_shareable(own, env, None) else project


ADAPTER: HeadlessTool = EnclosedTool(
    replace(_PEER, fit={kind: fit * _WITHOUT_SHELL for kind, fit in _PEER.fit.items()}, startup_s=4, resumes=False),
    PROGRAM,
    LOCATOR,
    route.route,
    command.invocation,
    partial(acp.Conversation, acp.Agent(PROGRAM, database.explain, database.usage, command.PROJECT_SETTINGS)),
    route.logins,
    instruction_files=_instruction_files,
    credential_variables=frozenset({"OPENCODE_AUTH_CONTENT"}),
    switched_off=("skills", "project settings", "formatters and language servers", "paths outside the workspace"),
    notices=("opencode adds the date, the folder's path, and the AGENTS.md of any subfolder in which it reads.",),
)
