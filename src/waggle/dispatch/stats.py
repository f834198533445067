"""How each executor has done in each category, by the same estimate that routing uses."""

from datetime import timedelta
from typing import get_args

from waggle.executor import Category
from waggle.routing.learning import WINDOW, Estimate, estimate, tally
from waggle.routing.rules import RULES
from waggle.runs.outcomes import Outcomes, Scope, Totals
from waggle.wire import Model, now

MAX_DAYS = 36_500


class Standing(Totals):
    success: Estimate | None


class Stats(Model):
    stats: list[Standing]
    """By category, and within one the busiest executor first."""
    min_labels: int = RULES.min_labels


def gather(outcomes: Outcomes, workspace_id: str | None, days: int | None) -> Stats:
    at = now()
    scope = Scope(workspace_id, at - timedelta(days=min(days, MAX_DAYS)) if days else None)
    standings = []
    with outcomes.store.snapshot():
        for totals in outcomes.totals(scope):
            labels = outcomes.labels(totals.executor_id, totals.category, at, WINDOW, scope)
            standings.append(Standing(**dict(totals), success=estimate(tally(labels), RULES)))
    return Stats(stats=sorted(standings, key=lambda each: (get_args(Category).index(each.category), -each.runs)))
