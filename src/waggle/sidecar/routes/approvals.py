"""The questions that runs are waiting on."""

from fastapi import APIRouter

from waggle.runs.approvals import Approval
from waggle.sidecar.context import Wired
from waggle.wire import Model

router = APIRouter(tags=["approvals"])


class Answer(Model):
    allow: bool


@router.get("/api/approvals")
async def list_approvals(services: Wired) -> dict[str, list[Approval]]:
    return {"approvals": services.supervisor.approvals.waiting()}


@router.post("/api/approvals/{approval_id}")
def answer_approval(approval_id: str, answer: Answer, services: Wired) -> Approval:
    """409 once it has been answered, has timed out, or its run has ended."""
    return services.supervisor.approvals.answer(approval_id, allow=answer.allow)
