"""What a worktree is, and where it lies."""

import os
from datetime import datetime
from pathlib import Path
from typing import Literal

from waggle.errors import Conflict
from waggle.executor import Env
from waggle.tools.environment import home
from waggle.wire import Model

Verdict = Literal["applied", "discarded"]

ORIGIN = ".checkout"
"""A file beside a worktree, out of the agent's reach, that names the checkout it was made from."""
_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")
_SEARCH_PATHS = ("PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT", "PYTHONPATH", "NODE_PATH", "GEM_HOME")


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
    repository: Path | None = None
    """Git's common directory. The worktree's own `.git` is never asked, as the agent may have changed it."""

    @property
    def ref(self) -> str:
        """Holds the files as the agent found them, which keeps them from `git gc`."""
        return f"refs/waggle/{self.id}"

    @property
    def index(self) -> Path:
        """Git's record of those files, by which the unchanged ones need not be read again."""
        return self.path.with_name(".index")

    @property
    def leavings(self) -> Path:
        """Lists the paths that the set-up made."""
        return self.path.with_name(".leavings")


class Worktree(Model):
    """A site that a run has begun to make, and what became of it."""

    site: Site
    state: Literal["making", "open", "expired"] | Verdict = "making"
    used_at: datetime
    settled_at: datetime | None = None
    removed: bool = False
    saved_in: Path | None = None
    """The folder in which uninstalling left the work that had not been applied."""


class SetupFailed(Exception):
    """Its text is a sentence with the remedy."""


def worktrees_folder(env: Env, waggle_home: Path) -> Path:
    """Agents cannot read Waggle's home. Temporary folders get emptied, and some tools' sandboxes leave them open."""
    bases = [Path(env.get("XDG_DATA_HOME", "")), home(env) / ".local/share"]
    folders = [(base / "waggle/worktrees").resolve() for base in bases if base.is_absolute()]
    usable = [folder for folder in folders if not folder.is_relative_to(waggle_home)]
    if not usable:
        raise Conflict(f"Worktrees cannot be in {waggle_home}, which agents cannot read; set XDG_DATA_HOME elsewhere.")
    temporary = [Path(folder).resolve() for folder in (*_TEMPORARY, env.get("TMPDIR")) if folder]
    return min(usable, key=lambda folder: any(map(folder.is_relative_to, temporary)))


def origin_of(worktree: Path) -> Path | None:
    origin = worktree.parent / ORIGIN
    return Path(os.fsdecode(origin.read_bytes())) if origin.is_file() else None


def moved_into(worktree: Path, checkout: Path, env: Env, *, only_existing: bool = True) -> dict[str, str]:
    """`env` with its search paths led from the checkout to the worktree, as for an activated virtual environment."""

    def moved(entry: str) -> str:
        path = Path(entry).parent.resolve() / Path(entry).name
        if not os.path.isabs(entry) or not path.is_relative_to(checkout):
            return entry
        twin = worktree / path.relative_to(checkout)
        return entry if only_existing and not twin.exists() else str(twin)

    paths = {name: env[name].split(os.pathsep) for name in _SEARCH_PATHS if name in env}
    return {**env, **{name: os.pathsep.join(map(moved, entries)) for name, entries in paths.items()}}
