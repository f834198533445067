"""One package per outside tool. Built-in tools and other people's join through the same entry point."""

from functools import cache
from importlib.metadata import entry_points

from waggle.errors import BadInput
from waggle.tools.tool import Tool


@cache
def load_tools() -> dict[str, Tool]:
    """By id, in order."""
    tools: list[Tool] = [entry.load() for entry in entry_points(group="waggle.tools")]
    return {tool.id: tool for tool in sorted(tools, key=lambda tool: (tool.rank, tool.id))}


def find_tool(tool_id: str) -> Tool:
    if tool_id not in load_tools():
        raise BadInput(f"There is no tool {tool_id!r}; choose from {', '.join(load_tools())}.")
    return load_tools()[tool_id]
