"""Whether a session was pointed at another endpoint on its command line."""

import contextlib
import re

import psutil

from waggle.tools.tool import Tool

GENERATIONS = 5
"""From a hook or a command up to its tool, past shells and launchers."""


def is_rerouted(tool: Tool, pid: int) -> bool:
    """`pid` is the tool, or a process that it started."""
    if tool.rerouting:
        with contextlib.suppress(psutil.Error):
            for _ in range(GENERATIONS):
                process = psutil.Process(pid)
                if any(re.match(tool.rerouting, argument) for argument in process.cmdline()):
                    return True
                pid = process.ppid()
    return False
