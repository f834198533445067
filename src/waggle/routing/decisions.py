"""Keeps what each decision was made from, so that it can be made again.

Nothing of the task or of memory is in it, so forgetting leaves it alone. It goes when its proposal does.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from waggle.errors import NotFound
from waggle.routing.gates import Candidate, Task
from waggle.routing.router import Decision, route
from waggle.routing.rules import Rules
from waggle.store import Store
from waggle.wire import Model

_UNREAD_BY_ROUTING: dict[str, Any] = {
    "profile": {"tools"},
    "readiness": {
        **dict.fromkeys(("path", "switched_off", "notices"), True),
        "modes": {"__all__": {"switched_off", "notices"}},
    },
    "observation": {"refused_login"},
}


class Inputs(Model):
    task: Task
    candidates: list[Candidate]
    at: datetime
    rules: Rules

    def decide(self) -> Decision:
        return route(self.task, self.candidates, self.at, self.rules)

    def stored(self) -> str:
        return self.model_dump_json(exclude={"candidates": {"__all__": _UNREAD_BY_ROUTING}})


class Replay(Model):
    route_decision_id: str
    inputs: Inputs
    decision: Decision
    """As it was made."""
    recomputed: Decision
    reproduced: bool
    """Whether the two agree in every choice and figure. Their wording may differ after an upgrade."""


@dataclass(frozen=True)
class Decisions:
    store: Store

    def add(self, decision_id: str, workspace_id: str, inputs: Inputs, decision: Decision) -> None:
        sql = "INSERT INTO decisions VALUES (?, ?, ?, ?)"
        self.store.change(sql, decision_id, workspace_id, inputs.stored(), decision.model_dump_json())

    def replay(self, prefix: str) -> Replay:
        rows = self.store.by_prefix("decisions", prefix)
        if len(rows) != 1:
            raise NotFound(
                f"No single decision on record has the id {prefix!r}; one that an older Waggle made kept no inputs,"
                " so ask about a newer run."
            )
        (row,) = rows
        inputs, decision = Inputs.model_validate_json(row["inputs"]), Decision.model_validate_json(row["decision"])
        again = inputs.decide()
        reproduced = _substance(again) == _substance(decision)
        return Replay(
            route_decision_id=row["id"], inputs=inputs, decision=decision, recomputed=again, reproduced=reproduced
        )


def _substance(decision: Decision) -> object:
    return (
        (decision.selected and decision.selected.id, decision.recommended_id, decision.needs_choice),
        [(each.id, each.total, each.parts) for each in decision.scores],
        [each.id for each in decision.rejected],
    )
