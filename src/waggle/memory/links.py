"""The pairs of workspaces whose agents the owner lets write to each other."""

from waggle.errors import BadInput
from waggle.memory.workspaces import Workspace, Workspaces
from waggle.store import Store


class Links:
    def __init__(self, store: Store, workspaces: Workspaces) -> None:
        self._store = store
        self._workspaces = workspaces

    def of(self, workspace_id: str) -> list[Workspace]:
        # Both rows must be there, so that purging either workspace ends the link.
        rows = self._store.rows(
            "SELECT other_id FROM links AS ours WHERE workspace_id = ?"
            " AND EXISTS (SELECT 1 FROM links WHERE workspace_id = ours.other_id AND other_id = ours.workspace_id)",
            workspace_id,
        )
        return [self._workspaces.get(other_id) for (other_id,) in rows]

    def set(self, first: Workspace, second: Workspace, *, linked: bool) -> None:
        if first.id == second.id:
            raise BadInput("That folder is in this very workspace; name another project.")
        sql = (
            "INSERT OR IGNORE INTO links VALUES (?, ?)"
            if linked
            else "DELETE FROM links WHERE workspace_id = ? AND other_id = ?"
        )
        self._store.change_many(sql, [(first.id, second.id), (second.id, first.id)])
