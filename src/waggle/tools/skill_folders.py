"""Where a tool looks for the user's own skills."""

from pathlib import Path

from waggle.errors import BadInput
from waggle.executor import Env
from waggle.tools.environment import home
from waggle.tools.tool import Tool


def skill_folder(tool: Tool, env: Env) -> Path:
    for pattern in tool.skill_folders:
        start, _, rest = pattern.partition("/")
        base = home(env) if start == "~" else Path(env.get(start[1:], ""))
        if base.is_absolute():
            return base / rest
    raise BadInput(f"{tool.name} has no folder for skills; it can get them through `waggle mcp install {tool.id}`.")
