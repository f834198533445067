"""Workspaces, their frames, and search over them."""

import contextlib
from pathlib import Path

from waggle.errors import Conflict
from waggle.memory import blas  # noqa: F401 (before anything imports numpy)
from waggle.memory.catalog import Copier
from waggle.memory.meanings import Meanings
from waggle.memory.places import relocate
from waggle.memory.repository import RepositoryIndex
from waggle.memory.search import Search
from waggle.memory.shelf import Shelf
from waggle.memory.workspaces import Workspace, Workspaces
from waggle.scan.secrets import Redactor
from waggle.store import Store


class Memory:
    def __init__(self, store: Store, redactor: Redactor, embedding_model: str) -> None:
        self.workspaces = Workspaces(store)
        self.shelf = Shelf(store, redactor)
        self.meanings = Meanings(store, embedding_model)
        self.search = Search(store, self.shelf, self.meanings)
        self.repository = RepositoryIndex(store, self.shelf, redactor)
        self._copier = copier = Copier(store)
        self.shelf.on_added += [lambda _: self.meanings.nudge(), lambda _: copier.nudge()]
        self.shelf.on_retired.append(lambda _: copier.nudge())
        self.meanings.on_embedded.append(copier.nudge)

    def start(self) -> None:
        """Start the work that goes on in the background."""
        self.meanings.start()
        self._copier.start()

    def open(self, folder: Path, named: str | None = None) -> Workspace:
        """The workspace of `folder`, with its docs and commits indexed up to HEAD."""
        place = relocate(folder)
        workspace = self.workspaces.open(place, named)
        self.repository.refresh(workspace, place)
        return workspace

    def current(self, workspace_id: str) -> Workspace:
        """A known workspace, indexed up to HEAD. What it remembers stays searchable after its folder is gone."""
        workspace = self.workspaces.get(workspace_id)
        with contextlib.suppress(Conflict):
            self.repository.refresh(workspace, self.workspaces.place(workspace_id, workspace.checkout, relocate))
        return workspace
