"""Which workspace a recorded folder belongs to, though it may have been deleted or reused since."""

import os
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from waggle.egress.policy import Policies
from waggle.git import GitFailed
from waggle.memory.places import Place, locate
from waggle.memory.workspaces import Workspace, Workspaces


@dataclass(frozen=True)
class Owner:
    workspace_id: str
    captures: bool


class Attribution:
    """For one import: it asks git about each folder once."""

    def __init__(self, workspaces: Workspaces, policies: Policies, home: Path) -> None:
        self._workspaces = workspaces
        self._policies = policies
        self._home = home.resolve()
        self._find = cache(self._workspace)

    def of(self, folder: Path, at: int | None = None) -> Owner:
        """`at` tells the repository that is at a path now from those that Waggle has known there before."""
        workspace, checkout = self._find(folder)
        if at is not None and (earlier := self._workspaces.holder(workspace, at)) != workspace.id:
            return self.named(earlier)
        return Owner(workspace.id, self._policies.of(workspace, checkout).capture)

    def named(self, workspace_id: str, root: Path | None = None) -> Owner:
        """With `root`, the workspace is created if need be."""
        workspace = self._workspaces.open(_plain(root), workspace_id) if root else self._workspaces.get(workspace_id)
        return Owner(workspace.id, self._policies.of(workspace).capture)

    def _workspace(self, folder: Path) -> tuple[Workspace, Path]:
        folder = folder.resolve()
        for above in (folder, *folder.parents):
            if os.path.isdir(above):
                break
            if known := self._workspaces.last_at(above, or_plain=above == folder):
                return known, folder
        try:
            place = locate(above)
        except GitFailed:  # One repository that git cannot read must not stop the import.
            return self._workspaces.last_above(folder) or self._workspaces.open(_plain(folder)), folder
        # A home folder that is a repository holds dotfiles, not the projects that once lay beneath it.
        if above != folder and (place.birthmark is None or place.root == self._home):
            place = _plain(folder)
        return self._workspaces.open(self._as_last_opened(place)), place.checkout

    def _as_last_opened(self, place: Place) -> Place:
        """An old conversation in some worktree must not make that the one whose docs are indexed."""
        known = self._workspaces.last_at(place.key, or_plain=True)
        checkout = known.checkout if known else place.root
        if checkout != place.checkout and os.path.isdir(checkout) and (other := locate(checkout)).key == place.key:
            return replace(place, checkout=other.checkout, head=other.head)
        return place


def _plain(folder: Path) -> Place:
    return Place(folder, folder, folder)
