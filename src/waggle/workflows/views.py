"""A workflow as people and the feed see it."""

from collections.abc import Sequence
from datetime import datetime

from waggle.executor import Access, AuthClass, Usage
from waggle.runs.lifecycle import Run
from waggle.runs.lifecycle import Status as RunStatus
from waggle.signals.log import Activity
from waggle.wire import Model, clip
from waggle.workflows.charter import Order
from waggle.workflows.progress import Status, StepStatus, Workflow
from waggle.workflows.template import Aggregation

PREVIEW_CHARS = 2000


class ConfirmedStep(Model):
    name: str
    role: str
    """The executor's id, for a step that has none."""
    task: str
    executor_id: str
    destination: str
    auth_class: AuthClass
    cost_line: str
    access: Access
    frame_ids: list[str]
    depends_on: Sequence[str]
    context_from: Sequence[str]
    worktree: str | None
    """The step that starts the worktree which it uses."""


class WorkerState(ConfirmedStep):
    id: str
    status: StepStatus
    started_at: datetime | None
    completed_at: datetime | None
    result: str | None
    error: str | None
    tools_used: Sequence[str]
    usage: Usage
    run_id: str | None
    run_status: RunStatus | None
    resumed: bool

    def abridged(self) -> WorkerState:
        result = self.result and clip(self.result, PREVIEW_CHARS)
        return self.model_copy(update={"task": clip(self.task, PREVIEW_CHARS), "result": result})


class WorkflowView(Model):
    id: str
    workspace_id: str
    name: str
    description: str
    aggregation: Aggregation
    status: Status
    schedule_id: str | None
    steps: list[WorkerState]
    result: str | None
    created_at: datetime
    ended_at: datetime | None

    def abridged(self) -> WorkflowView:
        result = self.result and clip(self.result, PREVIEW_CHARS)
        return self.model_copy(update={"steps": [step.abridged() for step in self.steps], "result": result})


def confirmed_step(order: Order) -> ConfirmedStep:
    same = order.model_dump(include=set(ConfirmedStep.model_fields) - {"role"}, by_alias=False)
    request = order.request
    return ConfirmedStep(**same, role=order.role or order.executor_id, task=request.prompt, access=request.access)


def worker_state(workflow: Workflow, order: Order, runs: Sequence[Run], tools: Sequence[str]) -> WorkerState:
    progress, run = workflow.steps[order.name], runs[-1] if runs else None
    return WorkerState(
        **dict(confirmed_step(order)),
        id=f"{workflow.id}:{order.name}",
        status=progress.status,
        started_at=progress.started_at,
        completed_at=progress.completed_at,
        result=run.result if run and progress.ended else None,
        error=progress.error,
        tools_used=tools,
        usage=Usage(**{name: sum(getattr(each.usage, name) for each in runs) for name in Usage.model_fields}),
        run_id=run.id if run else None,
        run_status=run.status if run else None,
        resumed=len(runs) > 1,
    )


def workflow_view(workflow: Workflow, steps: list[WorkerState]) -> WorkflowView:
    charter = workflow.charter
    return WorkflowView(
        id=charter.id,
        workspace_id=charter.workspace_id,
        name=charter.name,
        description=charter.description,
        aggregation=charter.aggregation,
        status=workflow.status,
        schedule_id=workflow.schedule_id,
        steps=steps,
        result=_aggregate(charter.aggregation, steps) if workflow.ended_at else None,
        created_at=workflow.created_at,
        ended_at=workflow.ended_at,
    )


def _aggregate(aggregation: Aggregation, steps: Sequence[WorkerState]) -> str | None:
    """When the synthesis fails, what it would have been made from is better than nothing."""
    if aggregation != "concatenate" and steps[-1].status == "done":
        return steps[-1].result
    sections = [f"## {step.name}\n\n{step.result or ''}" for step in steps if step.status == "done"]
    return "\n\n".join(sections) if sections and aggregation != "last" else None


def status_report(workflow: Workflow, state: WorkerState, note_id: str | None) -> Activity:
    """It names the note that its result became, so that it is forgotten with that."""
    text = f"{workflow.charter.name}: {state.name} {state.status}" + (f" ({state.error})" if state.error else "")
    metadata = {
        "workflowId": workflow.id,
        "workerId": state.id,
        "status": state.status,
        "workerState": state.abridged().model_dump(mode="json"),
        "noteId": note_id,
    }
    return Activity("worker:status", text, workflow.charter.workspace_id, metadata)
