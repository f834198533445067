"""Room: sub-agents, workflows and schedules."""

from collections import defaultdict
from collections.abc import Sequence

from waggle.agents.sub_agents import SubAgent
from waggle.sidecar.routes.schedules import list_schedules
from waggle.sidecar.web.visit import Context, Visit
from waggle.workflows.views import WorkerState

WORKFLOWS = 8
AGENTS = 12


def arrange(steps: Sequence[WorkerState]) -> dict[str, tuple[int, float]]:
    """Each step's column and row: to the right of all that it depends on, with each column centred."""
    before = {step.name: step.depends_on for step in steps}
    depths = dict.fromkeys(before, 0)
    for _ in steps:
        depths = {name: max((depths[each] + 1 for each in before[name]), default=0) for name in before}
    columns = defaultdict(list)
    for name, depth in depths.items():
        columns[depth].append(name)
    tallest = max(map(len, columns.values()))
    return {
        name: (column, row + (tallest - len(names)) / 2)
        for column, names in columns.items()
        for row, name in enumerate(names)
    }


def room(visit: Visit) -> Context:
    services, workspace_id = visit.services, visit.workspace.id
    ledger = services.workflows.ledger
    workflows = ledger.latest(workspace_id, WORKFLOWS)
    chosen = ledger.find(visit.text("workflow")) if visit.text("workflow") else next(iter(workflows), None)
    shown = ledger.view(chosen).abridged() if chosen else None
    sql = "SELECT agent FROM sub_agents WHERE workspace_id = ? ORDER BY seq DESC LIMIT ?"
    return {
        "workflows": workflows,
        "shown": shown,
        "places": arrange(shown.steps) if shown else {},
        "agents": [SubAgent.model_validate_json(each) for (each,) in services.store.rows(sql, workspace_id, AGENTS)],
        "schedules": list_schedules(services, workspace_id).schedules,
    }
