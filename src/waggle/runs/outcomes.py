"""How each finished run turned out, as one narrow row with no text, so that many can be counted quickly."""

import json
from dataclasses import dataclass
from datetime import datetime
from statistics import quantiles

from waggle.executor import Category, Usage
from waggle.runs.lifecycle import Run
from waggle.store import Store, to_micros
from waggle.wire import Model

_DAY_MICROS = 86400e6
_IN_SCOPE = "ended_at >= ?1 AND workspace_id = coalesce(?2, workspace_id)"
_LABELS = f"""
SELECT (?3 - ended_at) / {_DAY_MICROS}, good FROM outcomes
WHERE {_IN_SCOPE} AND executor_id = ?4 AND category = ?5 AND good IS NOT NULL
ORDER BY ended_at DESC LIMIT ?6
"""
_TOTALS = f"""
SELECT executor_id, category, count(*) AS runs, sum(status = 'completed') AS completed,
    sum(overridden) AS overridden, count(correction) AS corrected, count(good) AS labelled,
    sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens,
    json_group_array(latency_ms) FILTER (WHERE status = 'completed') AS latencies,
    json_group_array(input_tokens + output_tokens)
        FILTER (WHERE status = 'completed' AND input_tokens + output_tokens) AS tokens
FROM outcomes WHERE {_IN_SCOPE} GROUP BY category, executor_id
"""


@dataclass(frozen=True)
class Scope:
    workspace_id: str | None = None
    since: datetime | None = None

    @property
    def values(self) -> tuple[int, str | None]:
        return to_micros(self.since) if self.since else 0, self.workspace_id


EVERYWHERE = Scope()


class Spread(Model):
    median: int
    p90: int


class Totals(Model):
    """Of one executor in one category."""

    executor_id: str
    category: Category
    runs: int
    completed: int
    overridden: int
    corrected: int
    labelled: int
    usage: Usage
    latency_ms: Spread | None
    """Of the completed runs: one that fails at once is not fast."""
    tokens: Spread | None
    """Of the completed runs that reported any."""


@dataclass(frozen=True)
class Outcomes:
    store: Store

    def save(self, run: Run) -> None:
        assert run.ended_at
        self.store.change(
            "INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(run.id, run.workspace_id, run.executor_id, run.category, to_micros(run.ended_at), run.status),
            *(run.overridden, run.correction, run.label and run.label.good, run.latency_ms),
            *(run.usage.input_tokens, run.usage.output_tokens),
        )

    def labels(
        self, executor_id: str, category: Category, now: datetime, limit: int, scope: Scope = EVERYWHERE
    ) -> list[tuple[float, bool]]:
        """The age in days of each labelled run and whether it was good, newest first."""
        rows = self.store.rows(_LABELS, *scope.values, to_micros(now), executor_id, category, limit)
        return [(age_days, good == 1) for age_days, good in rows]

    def totals(self, scope: Scope) -> list[Totals]:
        totals = []
        for row in map(dict, self.store.rows(_TOTALS, *scope.values)):
            spreads = {"latency_ms": _spread(row["latencies"]), "tokens": _spread(row["tokens"])}
            totals.append(Totals.model_validate(row | spreads | {"usage": row}))
        return totals


def _spread(array: str) -> Spread | None:
    if not (values := json.loads(array)):
        return None
    deciles = quantiles(values, n=10, method="inclusive") if len(values) > 1 else values * 9
    return Spread(median=round(deciles[4]), p90=round(deciles[8]))
