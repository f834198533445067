"""Plans worktrees, has them made, and knows what became of each."""

import contextlib
import os
import threading
from collections import defaultdict

from waggle.errors import Conflict, WaggleError
from waggle.executor import Control, Env
from waggle.git import checked_git
from waggle.memory.places import Place
from waggle.memory.workspaces import Workspace
from waggle.runs.worktrees import making, roll
from waggle.runs.worktrees.diffs import ChangedFile, diff_of
from waggle.runs.worktrees.setups import Setups
from waggle.runs.worktrees.site import Setup, SetupFailed, Site, Worktree, worktrees_folder
from waggle.settings import Home
from waggle.store import Store
from waggle.wire import now


class Worktrees:
    def __init__(self, store: Store, home: Home) -> None:
        self._store = store
        self._home = home
        self.setups = Setups(store)
        self.turns: defaultdict[str, threading.RLock] = defaultdict(threading.RLock)
        """By site: held while it is made, settled or removed."""
        self.applying = threading.Lock()
        """Two worktrees must not be merged into one checkout at the same time."""

    def plan(self, site_id: str, workspace: Workspace, place: Place, env: Env) -> Site:
        """A new site. Nothing is made or stored yet."""
        setup, checkout = self.setups.of(workspace.id) or Setup(), place.checkout
        path, repository = checkout, None
        if place.birthmark:
            path = worktrees_folder(env, self._home.path) / site_id / (checkout.name.lstrip(".") or "project")
            common = checked_git(checkout, "rev-parse", "--git-common-dir").removesuffix(b"\n")
            repository = (checkout / os.fsdecode(common)).resolve()
        else:
            setup = Setup(verify=setup.verify)
        return Site(
            id=site_id, workspace_id=workspace.id, checkout=checkout, path=path, setup=setup, repository=repository
        )

    def reuse(self, site_id: str) -> Site | None:
        """The site of an earlier run, or None if it was never made or its work has been applied or discarded."""
        worktree = self.find(site_id)
        return worktree.site if worktree and worktree.state == "open" else None

    def prepare(self, site: Site, env: Env, control: Control) -> None:
        """Make the site and set it up, unless that has been done. Returns soon after `control.stop` is set."""
        with self.turns[site.id]:
            known = self.find(site.id)
            if known and known.settled_at:
                raise SetupFailed(f"The worktree was {known.state} in the meantime; ask again to get a new one.")
            try:
                if site.repository and known and known.state == "open":
                    making.restore_link(site)
                elif site.repository and not self._make(site, env, control):
                    return
            except (OSError, WaggleError) as error:
                cause = error if isinstance(error, WaggleError) else f"{error}; mend that and try again."
                raise SetupFailed(f"The worktree could not be made ready. {cause}") from error
            self.save(Worktree(site=site, state="open", used_at=now()))

    def changes(self, site_id: str) -> list[ChangedFile]:
        """Empty where there is nothing to compare: outside git, or once the work is applied, discarded or lost."""
        site = self.reuse(site_id)
        if site and site.repository:
            with contextlib.suppress(Conflict, OSError), diff_of(site) as diff:
                return diff.files()
        return []

    def find(self, site_id: str) -> Worktree | None:
        return next(iter(self._where("id = ?", site_id)), None)

    def starting_with(self, prefix: str) -> list[Worktree]:
        return self._where("id BETWEEN ? AND ?", prefix.lower(), f"{prefix.lower()}~")

    def on_disk(self, workspace_id: str | None = None) -> list[Worktree]:
        present = "NOT json_extract(worktree, '$.removed') AND json_extract(worktree, '$.site.repository') IS NOT NULL"
        return self._where(f"{present} AND made_for = coalesce(?, made_for)", workspace_id)

    def save(self, worktree: Worktree) -> None:
        site = worktree.site
        if site.repository:
            roll.enter(self._home, worktree)
        sql = "INSERT OR REPLACE INTO worktrees VALUES (?, ?, ?)"
        self._store.change(sql, site.id, site.workspace_id, worktree.model_dump_json())

    def remove(self, worktree: Worktree) -> None:
        making.remove(worktree.site)
        self.save(worktree.model_copy(update={"removed": True}))

    def _make(self, site: Site, env: Env, control: Control) -> bool:
        """It is on record before it exists, so that what a crash leaves can be cleared away."""
        worktree, whole = Worktree(site=site, used_at=now()), False
        self.save(worktree)
        try:
            making.make(site, env, control)
            whole = not control.stop.is_set()
        finally:
            if not whole:
                with contextlib.suppress(OSError, WaggleError):
                    self.remove(worktree)
        return whole

    def _where(self, condition: str, *values: object) -> list[Worktree]:
        rows = self._store.rows(f"SELECT worktree FROM worktrees WHERE {condition} ORDER BY rowid DESC", *values)
        return [Worktree.model_validate_json(worktree) for (worktree,) in rows]
