"""Skills that agents have shared. They wait here for the user's review; none is ever installed unasked."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from waggle.errors import NotFound
from waggle.memory.frames import Sensitivity
from waggle.store import Store
from waggle.wire import Model

MAX_UNREVIEWED = 200


class Skill(Model):
    id: str
    workspace_id: str
    name: str
    text: str
    shared_by: str
    team_id: str | None = None
    """What the team knows it by, if it came from there."""
    sensitivity: Sensitivity
    status: Literal["unreviewed", "approved"] = "unreviewed"
    run_id: str | None = None
    """While it is only a pattern: the run to distil it from."""
    installed: dict[str, tuple[Path, str]] = {}
    """By tool: the file, and what was written to it."""
    created_at: datetime


class Skills:
    def __init__(self, store: Store) -> None:
        self._store = store

    def keep(self, skill: Skill) -> None:
        """It replaces its earlier self, and any other of the same name and status. The oldest unreviewed make room."""
        with self._store.transaction():
            self._store.change(
                "INSERT OR REPLACE INTO skills VALUES (?, ?, ?, ?, ?)",
                *(skill.id, skill.workspace_id, skill.name, skill.status, skill.model_dump_json()),
            )
            self._store.change(
                "DELETE FROM skills WHERE rowid IN (SELECT rowid FROM skills"
                " WHERE workspace_id = ? AND status = 'unreviewed' ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
                *(skill.workspace_id, MAX_UNREVIEWED),
            )

    def of(self, *workspace_ids: str) -> list[Skill]:
        sql = f"SELECT skill FROM skills WHERE workspace_id IN ({', '.join('?' * len(workspace_ids))}) ORDER BY name"
        return [Skill.model_validate_json(skill) for (skill,) in self._store.rows(sql, *workspace_ids)]

    def find(self, prefix: str) -> Skill:
        rows = self._store.by_prefix("skills", prefix)
        if len(rows) != 1:
            raise NotFound(f"No single skill has the id {prefix!r}; `waggle skills` lists them.")
        return Skill.model_validate_json(rows[0]["skill"])

    def discard_unreviewed(self, workspace_id: str, team_id: str) -> None:
        sql = "DELETE FROM skills WHERE (workspace_id, status, json_extract(skill, '$.teamId')) = (?, 'unreviewed', ?)"
        self._store.change(sql, workspace_id, team_id)

    def discard(self, skill: Skill) -> None:
        self._store.change("DELETE FROM skills WHERE id = ?", skill.id)
