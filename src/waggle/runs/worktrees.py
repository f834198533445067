"""Where a run writes: a git worktree that starts from what the user sees."""

from pathlib import Path

from waggle.executor import Control, Env
from waggle.memory.workspaces import Place, Workspace
from waggle.settings import Home
from waggle.store import Store
from waggle.wire import Model


class Setup(Model):
    """What makes a worktree a place where the tests can run. The user confirms it once for a workspace."""

    copies: tuple[str, ...] = ()
    command: str | None = None
    verify: str | None = None
    """The verifier of a writing run that names none."""


class Site(Model):
    """Where a run will write. It is fixed when the run is proposed, and made when the run starts."""

    id: str
    workspace_id: str
    checkout: Path
    path: Path
    """The same as `checkout` outside git, where there can be no worktree and no undoing."""
    setup: Setup = Setup()


class SetupFailed(Exception):
    """Its text is a sentence with the remedy."""


class Worktrees:
    def __init__(self, store: Store, home: Home) -> None:
        self._store = store
        self._home = home

    def plan(self, site_id: str, workspace: Workspace, place: Place, env: Env) -> Site:
        """A new site. Nothing is made or stored yet."""
        raise NotImplementedError

    def reuse(self, site_id: str) -> Site | None:
        """The site of an earlier run, or None if it was never made or its work has been applied or discarded."""
        raise NotImplementedError

    def prepare(self, site: Site, env: Env, control: Control) -> None:
        """Make the site and set it up, unless that has been done. Returns soon after `control.stop` is set."""
        raise NotImplementedError
