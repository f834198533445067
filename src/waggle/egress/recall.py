"""A search on behalf of an agent: what it finds leaves through the gate."""

from collections.abc import Container
from dataclasses import dataclass
from datetime import datetime

from waggle.egress.gate import Audience, Gate, Screening
from waggle.egress.policy import Policies
from waggle.memory.search import Search
from waggle.memory.workspaces import Workspace
from waggle.wire import clip

EXTRA_DEPTH = 50
"""Searched beyond the limit, so that withheld matches do not crowd out those that may go."""
MAX_QUOTED_CHARS = 1500


@dataclass(frozen=True)
class Recall:
    search: Search
    policies: Policies
    gate: Gate

    def find(
        self, workspace: Workspace, query: str, limit: int, destination: str, path: str, as_of: datetime | None = None
    ) -> Screening:
        hits = self.search.find(workspace.id, query, limit + EXTRA_DEPTH, as_of=as_of)
        audience = Audience(workspace.id, destination, self.policies.of(workspace))
        return self.gate.release((hit.frame for hit in hits), audience, limit, path)

    def quotes(self, audience: Audience, query: str, limit: int, dropped: Container[str] = ()) -> Screening:
        """Matches cut short for a model to read. Whoever sends them writes the receipt."""
        hits = self.search.find(audience.workspace_id, query, limit + EXTRA_DEPTH)
        wanted = (hit.frame for hit in hits if not any(each in dropped for each in (hit.frame.id, *hit.duplicates)))
        passed, withheld = self.gate.screen(wanted, audience, limit)
        cut = [frame.model_copy(update={"content": clip(frame.content, MAX_QUOTED_CHARS)}) for frame in passed]
        return Screening(cut, withheld)
