"""Takes out all that Waggle has put on a machine. It needs neither the sidecar nor a store that can be read."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from waggle.client import launcher
from waggle.client.login_service import LoginService
from waggle.dispatch.uninstalling import processes, purging
from waggle.dispatch.uninstalling.entries import entry_steps
from waggle.dispatch.uninstalling.skills import any_installed, skill_steps
from waggle.dispatch.uninstalling.step import Outcome, Step
from waggle.dispatch.uninstalling.stored import Stored
from waggle.dispatch.uninstalling.worktrees import worktree_steps
from waggle.executor import Env
from waggle.settings import Home
from waggle.tools import environment


class Uninstallation:
    """`command` is the one that `scripts/start` would have linked to, if that is how Waggle was installed."""

    def __init__(self, home: Home, env: Env, patches: Path, command: Path | None, *, purge: bool) -> None:
        self._home, self._env, self._patches, self._command, self._purge = home, env, patches, command, purge
        self.notes: list[str] = []

    def plan(self) -> list[Outcome]:
        """It changes nothing."""
        return [step.planned for step in (*self._leaving(), *self._stopping(), *self._removing())]

    def carry_out(self) -> Iterator[Outcome]:
        """Each part is planned afresh: until the sidecar has stopped, a run can add a worktree."""
        home = self._home
        yield from (step.attempt() for step in self._leaving())
        with ExitStack() as stack:
            if purging.has_been_used(home) or any(step.kind in ("hooks", "mcp") for step in self._removing()):
                home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
                stack.enter_context(launcher.turn_to_start(home))
                home.mark_uninstalled()  # first, or a hook could start the sidecar again
            yield from (step.attempt() for step in self._stopping())
            is_running = processes.is_running(home)
            for step in self._removing():
                if is_running and step.kind in ("skill", "worktree", "memory"):
                    step = step.refused("The sidecar has to stop first.")
                elif step.kind == "memory" and any_installed(Stored(home)):
                    step = step.refused("It holds the only record of a skill that has yet to be removed.")
                yield step.attempt()

    def _leaving(self) -> Iterator[Step]:
        if self._purge and purging.has_been_used(self._home) and self._home.team_token.exists():
            yield Step("team", "leave the team", partial(purging.leave_team, self._home))

    def _stopping(self) -> Iterator[Step]:
        if processes.is_running(self._home):
            runs = processes.under_way(self._home)
            cost = f", which interrupts {runs} {'run' if runs == 1 else 'runs'}" if runs else ""
            yield Step("sidecar", f"stop the sidecar{cost}", partial(processes.stop_sidecar, self._home))

    def _removing(self) -> list[Step]:
        home, env, stored = self._home, self._env, Stored(self._home)
        self.notes.clear()
        service, link = LoginService(home, env), environment.home(env) / ".local/bin/waggle"
        steps = []
        if service.is_installed:
            steps.append(Step("service", f"remove the login service {service.path}", service.remove))
        steps += entry_steps(home, env, self.notes)
        steps += skill_steps(stored, env)
        steps += worktree_steps(home, stored, self._patches)
        if self._is_ours(link):
            steps.append(Step("link", f"remove the link {link}", link.unlink))
        if self._purge and (purging.has_been_used(home) or home.start_lock.exists()):
            action = f"delete for good all memory, runs, receipts and settings in {home.path}"
            steps.append(Step("memory", action, partial(purging.purge, home)))
        return steps

    def _is_ours(self, link: Path) -> bool:
        """pipx and uv put theirs in the same place, and take them away themselves."""
        if not link.is_symlink() or not os.readlink(link).endswith("/.venv/bin/waggle"):
            return False
        return not link.exists() or bool(self._command and link.samefile(self._command))
