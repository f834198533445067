"""Team: its queue and its notes in this workspace. All of it is known offline."""

from waggle.sidecar.web.visit import Context, Visit

SHOWN = 25


def team(visit: Visit) -> Context:
    services, workspace_id = visit.services, visit.workspace.id
    return {
        "status": services.team.status(),
        "place": services.membership.find(workspace_id),
        "tasks": services.tasks.latest(workspace_id, SHOWN),
        "notes": services.sharing.listed(workspace_id, SHOWN),
    }
