"""Stats: how each executor has done in each category."""

from waggle.dispatch.stats import gather
from waggle.sidecar.web.visit import Context, Visit


def stats(visit: Visit) -> Context:
    workspace_id = visit.workspace.id if visit.text("scope") == "here" else None
    found = gather(visit.services.records.outcomes, workspace_id, visit.number("days"))
    categories = {each.category: [row for row in found.stats if row.category == each.category] for each in found.stats}
    return {"categories": categories, "rows": found.stats, "min_labels": found.min_labels}
