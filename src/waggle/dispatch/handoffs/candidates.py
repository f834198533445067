"""Finds the person's own sessions in a workspace, whether hooks captured them or they were imported."""

import os
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from waggle.dispatch.hooks.sessions import Sessions
from waggle.errors import NotFound
from waggle.store import Store, from_micros
from waggle.wire import Model, one_line

SIDE_BY_SIDE = timedelta(minutes=30)
"""A session that was active this shortly before the latest may be the one that the person means."""
MAX_LISTED = 9

_LATEST = """
    SELECT session_id, source, max(created_at) AS active_at FROM frames
    WHERE workspace_id = ?1 AND kind = 'excerpt' AND substr(session_id, 1, length(?2)) = ?2
    GROUP BY session_id
    HAVING NOT EXISTS (SELECT 1 FROM runs WHERE json_extract(run, '$.sessionId') = session_id)
    ORDER BY session_id = ?2 DESC, active_at DESC LIMIT ?3
"""
_LAST_PROMPT = """
    SELECT content FROM frames WHERE workspace_id = ? AND session_id = ? AND kind = 'excerpt' AND origin = 'user'
    ORDER BY created_at DESC LIMIT 1
"""


class Candidate(Model):
    id: str
    tool: str
    active_at: datetime
    last_prompt: str
    folder: Path | None
    """None for an imported session, and for one whose folder is gone."""


@dataclass(frozen=True)
class Candidates:
    store: Store

    def latest(self, workspace_id: str) -> list[Candidate]:
        """Newest first. One that a later session took over is not among them."""
        found, sessions = self._matching(workspace_id, ""), Sessions(self.store)
        taken_over: set[str | None] = set()
        recent = []
        for each in found:
            if each.id not in taken_over and found[0].active_at - each.active_at <= SIDE_BY_SIDE:
                recent.append(each)
            taken_over.add(sessions.find(workspace_id, each.id).continues)
        return recent

    def find(self, workspace_id: str, prefix: str) -> Candidate:
        found = self._matching(workspace_id, prefix)
        if len(found) == 1 or (found and found[0].id == prefix):
            return found[0]
        raise NotFound(f"No single session of yours here has the id {prefix!r}; leave it out, or give more of it.")

    def _matching(self, workspace_id: str, prefix: str) -> list[Candidate]:
        found = []
        for session_id, source, active_at in self.store.rows(_LATEST, workspace_id, prefix, MAX_LISTED):
            folder = Sessions(self.store).find(workspace_id, session_id).folder
            candidate = Candidate(
                id=session_id,
                tool=tool_in(source),
                active_at=from_micros(active_at),
                last_prompt=one_line(self.store.value(_LAST_PROMPT, workspace_id, session_id) or "", 120),
                folder=Path(folder) if folder and os.path.isdir(folder) else None,
            )
            found.append(candidate)
        return found


def tool_in(source: str) -> str:
    """The tool that an excerpt's source names."""
    return source.removeprefix("user, in ")
