"""Looks for every tool at once, and answers in time however many of them hang."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

from pydantic import Field

from waggle.settings import Home
from waggle.tools import load_tools
from waggle.tools.hook_setup import hook_state
from waggle.tools.host import Host
from waggle.tools.locating import MISSING, Finding, Locator, State
from waggle.tools.mcp_setup import mcp_state
from waggle.tools.probing import DEADLINE_S
from waggle.tools.tool import Tool
from waggle.wire import Model, now

BUDGET_S = 4.4
"""For the login shell and a tool's `--version` together."""
CORE_RANKS = range(1, 8)


class DetectedTool(Model):
    id: str
    display_name: str
    state: State
    installed: bool
    installed_path: Path | None
    version: str | None
    needs_terminal: bool
    diagnostic: str | None = Field(exclude_if=lambda text: text is None)
    hooks_supported: bool
    hooks_installed: bool
    hooks_trusted: bool | None
    hooks_last_seen_at: datetime | None
    hook_pointer_path: Path | None
    mcp_supported: bool
    mcp_installed: bool
    mcp_projects: list[str]
    mcp_problems: list[str]


class ToolDetectionResult(Model):
    platform: str
    detected_at: datetime
    tools: list[DetectedTool]
    """Always the same seven, in the same order."""
    more_tools: list[DetectedTool]


def detect(home: Home, host: Host, with_login: Callable[[], Host]) -> ToolDetectionResult:
    """`with_login` is `host` once the login shell has answered. A tool on the PATH of `host` does not wait for that."""
    tools, deadline_s = list(load_tools().values()), time.monotonic() + BUDGET_S
    with ThreadPoolExecutor(len(tools) + 1) as pool:
        wider = pool.submit(with_login)
        findings = list(pool.map(lambda tool: _finding(tool, host, wider, deadline_s), tools))
    detected = {
        tool: _described(tool, found, home, wider.result()) for tool, found in zip(tools, findings, strict=True)
    }
    return ToolDetectionResult(
        platform=host.platform,
        detected_at=now(),
        tools=[detected[tool] for tool in tools if _is_core(tool)],
        more_tools=[detected[tool] for tool in tools if not _is_core(tool)],
    )


def _is_core(tool: Tool) -> bool:
    return tool.package.startswith("waggle.tools.") and tool.rank in CORE_RANKS


def _finding(tool: Tool, host: Host, wider: Future[Host], deadline_s: float) -> Finding:
    try:
        return _examine(tool.locator, host, wider, deadline_s) if tool.locator else MISSING
    except Exception as error:  # One tool's locator, which may be anyone's code, must not hide the other tools.
        logging.getLogger(__name__).exception("%s could not be examined", tool.id)
        return Finding("broken", diagnostic=f"{tool.name} could not be examined ({error}); see the sidecar's log.")


def _examine(locator: Locator, host: Host, wider: Future[Host], deadline_s: float) -> Finding:
    def examine(where: Host) -> Finding:
        return locator.examine(where, min(DEADLINE_S, max(0, deadline_s - time.monotonic())))

    path = locator.find(host).path
    if path is None or not host.own_path_serves(path):
        return examine(wider.result())
    first = examine(host)
    if first.state != "broken" or wider.result().own_path_serves(path):
        return first
    second = examine(wider.result())  # Its `node` may be on the login shell's PATH only.
    return second if second.state == "ready" else first


def _described(tool: Tool, found: Finding, home: Home, host: Host) -> DetectedTool:
    hooks, mcp = hook_state(tool, home, host.env), mcp_state(tool, home, host.env)
    return DetectedTool(
        id=tool.id,
        display_name=tool.name,
        state=found.state,
        installed=found.path is not None,
        installed_path=found.path,
        version=found.version,
        needs_terminal=found.needs_terminal,
        diagnostic=found.diagnostic,
        hooks_supported=tool.hook_setup is not None,
        hooks_installed=hooks.configured,
        hooks_trusted=hooks.trusted,
        hooks_last_seen_at=hooks.last_seen_at,
        hook_pointer_path=hooks.record,
        mcp_supported=tool.mcp_setup is not None,
        mcp_installed=mcp.configured,
        mcp_projects=list(mcp.projects),
        mcp_problems=list(mcp.problems),
    )
