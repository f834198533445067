"""A past of many runs, without the wait: copies of one real run, written through the product's own records."""

from datetime import timedelta

from waggle.runs.lifecycle import Run
from waggle.runs.outcomes import Outcomes
from waggle.store import Store
from waggle.wire import new_id


def add_past(user, run, pasts):
    """`pasts` holds, oldest first, how each copy differs from `run`. They ended a minute apart, before it did."""
    store, original = Store(user.waggle_home / "waggle.db"), Run.model_validate(run)
    with store.transaction():
        for minutes, changes in enumerate(reversed(pasts), start=1):
            ended_at = original.ended_at - timedelta(minutes=minutes)
            started_at = ended_at - timedelta(seconds=changes.get("seconds", 30))
            copy = original.model_copy(
                update={"id": new_id(), "started_at": started_at, "ended_at": ended_at} | changes
            )
            sql = "INSERT INTO runs (id, workspace_id, status, run) VALUES (?, ?, ?, ?)"
            store.change(sql, copy.id, copy.workspace_id, copy.status, copy.model_dump_json())
            Outcomes(store).save(copy)


def rated(executor_id, good, bad, **changes):
    """The bad ones are spread evenly among the good."""
    total = good + bad
    ratings = ["bad" if (at + 1) * bad // total > at * bad // total else "good" for at in range(total)]
    return [{"executor_id": executor_id, "rating": rating, **changes} for rating in ratings]
