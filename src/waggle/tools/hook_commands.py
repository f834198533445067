"""Install, verify and uninstall, for the CLI and the sidecar alike. None of them needs the store."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import Field

from waggle.errors import BadInput, Conflict
from waggle.executor import Env
from waggle.settings import Home
from waggle.tools import find_tool
from waggle.tools.editing.draft import Draft
from waggle.tools.editing.installation import Installation, Plan
from waggle.tools.hook_setup import HookState, hook_state, site_for
from waggle.wire import Model

Action = Literal["install", "verify", "uninstall"]


class HookCommandResult(Model):
    ok: bool
    action: Action
    package_name: str = "waggle-agents"
    stdout: str
    stderr: str
    code: int
    error: str | None = Field(default=None, exclude_if=lambda error: error is None)
    id: str
    configured: bool
    trusted: bool | None
    last_seen_at: datetime | None
    problems: list[str]
    dry_run: bool
    changed: bool
    diff: str


@dataclass(frozen=True)
class Outcome:
    summary: str = ""
    diff: str = ""
    error: str | None = None


class HookCommands:
    def __init__(self, tool_id: str, home: Home, env: Env) -> None:
        self.tool, self._home, self._env = find_tool(tool_id), home, env
        if self.tool.hook_setup is None:
            raise BadInput(f"{self.tool.name} has no hooks; choose another tool.")
        self.setup = self.tool.hook_setup
        self.installation = Installation(home, self.setup.tool_id, "hooks")
        self._declined = home.hooks / f"{self.setup.tool_id}.declined"

    @property
    def is_declined(self) -> bool:
        """Whether the user has said no to an offer, and has not installed the hooks since."""
        return self._declined.exists()

    def decline(self) -> None:
        self._home.create()
        self._declined.parent.mkdir(mode=0o700, exist_ok=True)
        self._declined.touch()

    def state(self) -> HookState:
        return hook_state(self.tool, self._home, self._env)

    def remove(self, files: Draft) -> None:
        self.setup.remove(site_for(self.setup, self._home, self._env, files))

    def run(
        self, action: Action, *, trust: bool, dry_run: bool = False, confirm: Callable[[Plan], None] = lambda _: None
    ) -> HookCommandResult:
        """`confirm` sees the changes before they are made, and raises to stop them. A refused file is a result."""
        try:
            outcome = self._verify() if action == "verify" else self._change(action, trust, dry_run, confirm)
        except Conflict as refusal:
            outcome = Outcome(error=str(refusal))
        state = self.state()
        problems = self._problems(state) if action == "verify" or (action == "install" and state.configured) else []
        return HookCommandResult(
            ok=not outcome.error,
            action=action,
            stdout=outcome.summary,
            stderr=outcome.error or "",
            code=1 if outcome.error else 0,
            error=outcome.error,
            id=self.tool.id,
            configured=state.configured,
            trusted=state.trusted,
            last_seen_at=state.last_seen_at,
            problems=problems,
            dry_run=dry_run,
            changed=bool(outcome.diff) and not dry_run,
            diff=outcome.diff,
        )

    def _verify(self) -> Outcome:
        problems = self._problems(self.state())
        return Outcome(error=problems[0]) if problems else Outcome(f"The hooks are installed in {self.tool.name}.")

    def _problems(self, state: HookState) -> list[str]:
        remedy = f"run `waggle hooks install {self.tool.id}`"
        if not state.configured:
            return [*state.problems, f"The hooks are not installed in {self.tool.name}; {remedy}."]
        if state.trusted is False:
            return [*state.problems, f"{self.tool.name} skips the hooks until they are trusted; {remedy}."]
        return list(state.problems)

    def _change(self, action: Action, trust: bool, dry_run: bool, confirm: Callable[[Plan], None]) -> Outcome:
        def add(files: Draft) -> None:
            self.setup.add(site_for(self.setup, self._home, self._env, files), trust=trust)

        name = self.tool.name
        if action == "install":
            plan = self.installation.install(add, self.remove)
            done, needless = f"Installed the hooks in {name}.", f"The hooks are already installed in {name}."
        else:
            plan = self.installation.uninstall(self.remove)
            done, needless = f"Removed the hooks from {name}.", f"{name} has no hooks of Waggle's."
        if dry_run:
            return Outcome("This was a dry run; nothing was changed." if plan.changes else needless, plan.diff)
        if plan.changes:
            confirm(plan)
        plan.apply()
        if action == "install":
            self._declined.unlink(missing_ok=True)
        summary = done if plan.changes else needless
        if action == "uninstall" and (elsewhere := self.installation.files):
            summary += f" They were also installed in {', '.join(map(str, elsewhere))}."
        return Outcome(summary, plan.diff)
