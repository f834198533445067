"""Workspaces, their frames, and search over them."""

import contextlib
from pathlib import Path

from waggle.errors import Conflict
from waggle.memory.meanings import Meanings
from waggle.memory.repository import RepositoryIndex
from waggle.memory.search import Search
from waggle.memory.shelf import Shelf
from waggle.memory.workspaces import Workspace, Workspaces, locate
from waggle.scan.secrets import Redactor
from waggle.store import Store


class Memory:
    def __init__(self, store: Store, redactor: Redactor, embedding_model: str) -> None:
        self.workspaces = Workspaces(store)
        self.shelf = Shelf(store, redactor)
        self.meanings = Meanings(store, embedding_model)
        self.search = Search(store, self.shelf, self.meanings)
        self.repository = RepositoryIndex(store, self.shelf, redactor)
        self.shelf.on_added.append(lambda _: self.meanings.nudge())

    def open(self, folder: Path, named: str | None = None) -> Workspace:
        """The workspace of `folder`, with its docs and commits indexed up to HEAD."""
        place = locate(folder)
        workspace = self.workspaces.open(place, named)
        self.repository.refresh(workspace, place)
        return workspace

    def current(self, workspace_id: str) -> Workspace:
        """A known workspace, indexed up to HEAD. What it remembers stays searchable after its folder is gone."""
        workspace = self.workspaces.get(workspace_id)
        with contextlib.suppress(Conflict):
            self.repository.refresh(workspace, self.workspaces.place(workspace_id, workspace.checkout))
        return workspace
