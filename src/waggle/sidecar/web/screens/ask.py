"""Ask: the workspace's tasks, and the card of a proposal."""

from waggle.dispatch.proposal import present
from waggle.errors import BadInput, Conflict, NotFound
from waggle.sidecar.web.visit import Context, Visit

PAGE = 15


def ask(visit: Visit) -> Context:
    skipped = visit.number("skip")
    runs = visit.services.records.latest(visit.workspace.id, skipped + PAGE + 1)[skipped:]
    card = _card(visit) if visit.text("proposal") else {}
    older = skipped + PAGE if len(runs) > PAGE else 0
    return {"runs": runs[:PAGE], "older": older, "proposal": None, "refusal": None, **card}


def _card(visit: Visit) -> Context:
    """The person's choices are in the URL, so the card is always the preview of what confirming would send."""
    services = visit.services
    executor_id, removed = visit.text("executor") or None, list(filter(None, visit.text("remove").split(",")))
    try:
        plan, request = services.plans.usable(visit.text("proposal"))
        if executor_id or plan.decision.selected:
            proposal, message = services.proposals.preview(plan.id, executor_id, removed)
        else:
            proposal, message = present(plan, request), ""
    except (BadInput, Conflict, NotFound) as refusal:
        return {"refusal": refusal, "renewable": _is_open(visit)}
    return {"proposal": proposal, "message": message, "removed": removed}


def _is_open(visit: Visit) -> bool:
    try:
        visit.services.plans.request(visit.text("proposal"))
    except Conflict, NotFound:
        return False
    return True
