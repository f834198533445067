"""Registering the MCP server and taking it out, for the CLI and the sidecar alike. Neither needs the store."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import Field

from waggle.errors import BadInput, Conflict
from waggle.executor import Env
from waggle.settings import Home, own_python
from waggle.tools import find_tool
from waggle.tools.editing.change import Overtaken
from waggle.tools.editing.draft import Draft
from waggle.tools.editing.installation import Installation, Plan
from waggle.tools.mcp_setup import McpState, Server, can_be_project, mcp_state
from waggle.wire import Model

Action = Literal["install", "uninstall"]
RETRIES = 3


class McpCommandResult(Model):
    ok: bool
    action: Action
    id: str
    stdout: str
    error: str | None = Field(default=None, exclude_if=lambda error: error is None)
    configured: bool
    projects: list[str]
    """Those that are open to an app that works in no folder."""
    problems: list[str]
    dry_run: bool
    changed: bool
    diff: str


class McpCommands:
    """`project` is granted, beside those granted before, if the tool takes grants."""

    def __init__(self, tool_id: str, home: Home, env: Env, project: Path | None) -> None:
        self.tool, self._home, self._env = find_tool(tool_id), home, env
        if self.tool.mcp_setup is None:
            raise BadInput(f"Waggle cannot register itself in {self.tool.name}; add `waggle mcp` to it by hand.")
        self.setup = self.tool.mcp_setup
        self.installation = Installation(home, self.setup.tool_id, "mcp")
        granted = [str(project)] if project and can_be_project(project, env) else []
        kept = filter(os.path.isdir, self.state().projects)
        self.projects = tuple(dict.fromkeys([*kept, *granted])) if self.setup.takes_grants else ()

    def state(self) -> McpState:
        return mcp_state(self.tool, self._home, self._env)

    def remove(self, files: Draft) -> None:
        self.setup.remove(files, self._env)

    def run(
        self, action: Action, *, dry_run: bool = False, confirm: Callable[[Plan], None] = lambda _: None
    ) -> McpCommandResult:
        """`confirm` sees the changes before they are made, and raises to stop them. A refused file is a result."""
        summary, diff, error = "", "", None
        try:
            plan = self._plan(action)
            if plan.changes and not dry_run:
                confirm(plan)
            if not dry_run:
                self._apply(action)
            summary, diff = self._summary(action, plan, dry_run), plan.diff
        except Conflict as refusal:
            error = str(refusal)
        state = self.state()
        return McpCommandResult(
            ok=error is None,
            action=action,
            id=self.tool.id,
            stdout=summary,
            error=error,
            configured=state.configured,
            projects=list(state.projects),
            problems=list(state.problems),
            dry_run=dry_run,
            changed=bool(diff) and not dry_run,
            diff=diff,
        )

    def _plan(self, action: Action) -> Plan:
        def add(files: Draft) -> None:
            self.setup.add(files, self._env, Server(own_python(), str(self._home.path), self.projects))

        if action == "install":
            return self.installation.install(add, self.remove)
        return self.installation.uninstall(self.remove)

    def _apply(self, action: Action) -> None:
        """Planned afresh, because a running tool may rewrite its file at any time, even while the user is asked."""
        for _ in range(RETRIES):
            with contextlib.suppress(Overtaken):
                return self._plan(action).apply()
        return self._plan(action).apply()

    def _summary(self, action: Action, plan: Plan, dry_run: bool) -> str:
        name = self.tool.name
        if plan.changes and dry_run:
            return "This was a dry run; nothing was changed."
        if action == "install" and plan.changes:
            return f"Registered the MCP server in {name}; restart it to use the server."
        if action == "install":
            return f"The MCP server is already registered in {name}."
        summary = f"Removed the MCP server from {name}." if plan.changes else f"{name} has no MCP server of Waggle's."
        if not dry_run and (elsewhere := self.installation.files):
            summary += f" It was also registered in {', '.join(map(str, elsewhere))}."
        return summary
