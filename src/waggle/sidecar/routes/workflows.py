"""Proposing, confirming, following and cancelling workflows."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import Field

from waggle.dispatch.request import Request
from waggle.errors import BadInput
from waggle.settings import Home
from waggle.sidecar import sse
from waggle.sidecar.context import Wired, WithEnv
from waggle.wire import Model
from waggle.workflows import library
from waggle.workflows.drafting import WorkflowProposal
from waggle.workflows.template import Template, parse
from waggle.workflows.views import WorkflowView

router = APIRouter(tags=["workflows"])

InWorkspace = Annotated[str | None, Query(alias="workspaceId")]
_FOR_EVERY_STEP = {"workspace_id", "cwd", "privacy", "preferred_executor_id", "use_memory", "drop_frame_ids"}


class Work(Request):
    """A template, with what is asked of all its steps. `preferredExecutorId` is for those that name none."""

    prompt: str = ""
    template: str | None = Field(default=None, max_length=1000)
    """The name of a template or, beside `source`, what to call the file in an error."""
    source: str | None = None
    """A template's YAML or JSON."""
    inputs: dict[str, str] = {}

    def filled_template(self, home: Home) -> Template:
        unshared = self.model_dump(include=set(Request.model_fields) - _FOR_EVERY_STEP, exclude_defaults=True)
        if stray := unshared.keys() - {"timeoutSeconds"}:
            raise BadInput(f"A workflow takes no {min(stray)}; its template says what each step does.")
        if self.source is not None:
            return parse(self.source, self.template or "The source").filled(self.inputs)
        if not self.template:
            raise BadInput("No workflow was given; name a template, or send its source.")
        return library.named(home, self.template).filled(self.inputs)

    def request(self) -> Request:
        return Request.model_validate(self.model_dump(include=set(Request.model_fields)))


class AskForWorkflow(Work, WithEnv):
    pass


class Consent(WithEnv):
    allow_write: bool = False
    detached: bool = False
    """Nobody is watching, so the desktop is told when it ends."""


class OneWorkflow(Model):
    workflow: WorkflowView


class Workflows(Model):
    workflows: list[WorkflowView]


class Templates(Model):
    templates: list[library.Listed]


@router.get("/api/workflow-templates")
def list_templates(services: Wired) -> Templates:
    return Templates(templates=library.listing(services.home))


@router.post("/api/workflow-proposals")
def propose_workflow(ask: AskForWorkflow, services: Wired) -> WorkflowProposal:
    return services.workflows.propose(ask.filled_template(services.home), ask.request(), ask.environment(services))


@router.post("/api/workflow-proposals/{proposal_id}/confirm", status_code=202)
def confirm_workflow(proposal_id: str, consent: Consent, services: Wired) -> OneWorkflow:
    env, workflows = consent.environment(services), services.workflows
    workflow = workflows.confirm(proposal_id, env, allow_write=consent.allow_write, watched=not consent.detached)
    return OneWorkflow(workflow=workflows.ledger.view(workflow))


@router.get("/api/workflows")
def list_workflows(
    services: Wired, workspace_id: InWorkspace = None, limit: Annotated[int, Query(ge=1, le=200)] = 50
) -> Workflows:
    """Newest first, with long tasks and results cut short."""
    ledger = services.workflows.ledger
    return Workflows(workflows=[ledger.view(each).abridged() for each in ledger.latest(workspace_id, limit)])


@router.get("/api/workflows/{workflow_id}")
def show_workflow(workflow_id: str, services: Wired) -> OneWorkflow:
    ledger = services.workflows.ledger
    return OneWorkflow(workflow=ledger.view(ledger.find(workflow_id)))


@router.get("/api/workflows/{workflow_id}/events")
def follow_workflow(workflow_id: str, services: Wired) -> StreamingResponse:
    """A `step` event with each step's state, and again when it changes; then one `end` event with the workflow."""
    ledger = services.workflows.ledger
    workflow_id, seen = ledger.find(workflow_id).id, dict[str, object]()

    def read() -> tuple[str, bool]:
        workflow, events = ledger.find(workflow_id), []
        for order in workflow.charter.orders:
            step = workflow.steps[order.name]
            state = (step, services.records.find(step.run_ids[-1]).status if step.status == "running" else None)
            if seen.get(order.name) != state:
                seen[order.name] = state
                events.append(sse.event("step", ledger.state(workflow, order).abridged().model_dump_json()))
        if workflow.ended_at:
            events.append(sse.event("end", ledger.view(workflow).model_dump_json()))
        return "".join(events), bool(workflow.ended_at)

    return sse.follow(services.records.bell, read)


@router.post("/api/workflows/{workflow_id}/cancel")
def cancel_workflow(workflow_id: str, services: Wired) -> OneWorkflow:
    return OneWorkflow(workflow=services.workflows.ledger.view(services.workflows.cancel(workflow_id)))
