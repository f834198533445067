"""A search on behalf of an agent: what it finds leaves through the gate."""

from dataclasses import dataclass
from datetime import datetime

from waggle.egress.gate import Audience, Gate, Screening
from waggle.egress.policy import Policies
from waggle.memory.search import Search
from waggle.memory.workspaces import Workspace

EXTRA_DEPTH = 50
"""Searched beyond the limit, so that withheld matches do not crowd out those that may go."""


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
