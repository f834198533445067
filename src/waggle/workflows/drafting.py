"""Plans every step of a workflow for one confirmation, and plans a step again, to the same terms, when it is due."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from waggle.config import Config
from waggle.dispatch.plan import Plan
from waggle.dispatch.proposal import Proposal, present
from waggle.dispatch.proposals import Proposals, billing
from waggle.dispatch.request import Request
from waggle.dispatch.setting import Setting
from waggle.errors import Conflict, WaggleError
from waggle.executor import Env
from waggle.memory.frames import Frame, strictest
from waggle.wire import Model, new_id
from waggle.workflows.charter import Charter, Order, Pledge, site_id
from waggle.workflows.graph import Node, arrange
from waggle.workflows.template import STEP_FIELDS, Step, Template
from waggle.workflows.timing import Timing
from waggle.workflows.upstream import foreseen

SYNTHESIS = (
    "Combine the results of the earlier steps into one answer. Keep every finding that matters, merge those that"
    " repeat each other, and say where they disagree."
)
_DIFFERENCES = {
    "billing": "The billing route or destination of {name} has changed",
    "policy": "The workspace's policy has changed",
    "setup": "The set-up of worktrees has changed",
    "verify": "The workspace's verifier has changed",
}


class ProposedStep(Node):
    name: str
    role: str | None
    tools: tuple[str, ...] | None
    max_turns: int | None
    proposal: Proposal
    """It cannot be confirmed by itself."""


class WorkflowProposal(Model):
    id: str
    name: str
    description: str
    writes: bool
    steps: list[ProposedStep]


@dataclass(frozen=True)
class Drafting:
    proposals: Proposals
    config: Callable[[], Config]

    def draft(
        self, template: Template, common: Request, env: Env, *, timing: Timing | None = None, resumes: bool = True
    ) -> tuple[Charter, WorkflowProposal]:
        """`common` holds what the caller asks of every step; its executor is for those that name none."""
        place = self.proposals.memory.workspaces.place(common.workspace_id, common.cwd)
        redact = self.proposals.redactor.redact
        steps = {step.name: step for step in template.steps}
        nodes = arrange(template.steps, one_folder=not place.birthmark)
        if template.aggregation == "synthesize":
            last = self._synthesis(template, common, env)
            steps[last.name], nodes[last.name] = last, Node(depends_on=tuple(nodes), context_from=tuple(nodes))
        charter_id, orders, shown = new_id(), dict[str, Order](), []
        for name, node in nodes.items():
            setting = Setting(
                site_id=site_id(charter_id, node), upstream=foreseen(node, orders), scheduled=bool(timing)
            )
            try:
                orders[name], proposed = self._order(steps[name], node, common, setting, env)
            except WaggleError as error:
                raise type(error)(f"Step {name} cannot run. {error}" if len(nodes) > 1 else str(error)) from None
            shown.append(proposed)
        charter = Charter(
            id=charter_id,
            workspace_id=common.workspace_id,
            name=redact(template.name),
            description=redact(template.description),
            aggregation=template.aggregation,
            orders=[orders[name] for name in steps],
            timing=timing,
            resumes=resumes,
        )
        return charter, WorkflowProposal(
            id=charter.id, name=charter.name, description=charter.description, writes=charter.writes, steps=shown
        )

    def replan(
        self, charter: Charter, order: Order, env: Env, upstream: Sequence[Frame] = (), continues: str | None = None
    ) -> tuple[Plan, Request]:
        """Raises unless the step can run as it was confirmed. A memory that may no longer go is left out."""
        request = order.request.model_copy(update={"continues": continues})
        setting = Setting(order.frame_ids, site_id(charter.id, order), upstream, charter.scheduled)
        plan = self.proposals.planner.plan(request, env, self.config(), "user", setting)
        for part, value in _pledge(plan):
            if value != getattr(order.pledge, part):
                change = _DIFFERENCES[part].format(name=plan.choose(None, ()).name)
                remedy = "remove the schedule and add it again" if charter.scheduled else "run the workflow again"
                raise Conflict(f"{change} since the confirmation; {remedy}.")
        return plan, request

    def _order(self, step: Step, node: Node, common: Request, setting: Setting, env: Env) -> tuple[Order, ProposedStep]:
        wanted = step.executor or (step.role and f"persona:{step.role}") or common.preferred_executor_id
        if wanted and wanted.lower() in self.proposals.registry:
            wanted = wanted.lower()
        own = {name: getattr(step, name) for name in STEP_FIELDS}
        request = common.model_copy(update={**own, "prompt": step.task, "preferred_executor_id": wanted})
        request = request.cleaned(self.proposals.redactor)
        plan = self.proposals.planner.plan(request, env, self.config(), "user", setting)
        terms, proposal = plan.choose(None, ()), present(plan, request)
        order = Order(
            **dict(node),
            name=step.name,
            role=step.role,
            request=request.model_copy(update={"preferred_executor_id": terms.id, "drop_frame_ids": []}),
            executor_id=terms.id,
            destination=terms.readiness.destination,
            auth_class=proposal.auth_class,
            cost_line=proposal.cost_line,
            pledge=_pledge(plan),
            frame_ids=[frame.id for frame in terms.frames],
            sensitivity=strictest([request.privacy, *(each.sensitivity for each in (*terms.frames, *terms.upstream))]),
        )
        limits = {"tools": step.tools, "max_turns": step.max_turns}
        return order, ProposedStep(**dict(node), **limits, name=step.name, role=step.role, proposal=proposal)

    def _synthesis(self, template: Template, common: Request, env: Env) -> Step:
        """The synthesizer persona takes it if it can; otherwise the caller's executor or the router's."""
        name, taken = "synthesis", {step.name.casefold() for step in template.steps}
        while name in taken:
            name = f"final {name}"
        step = Step(name=name, task=f"{SYNTHESIS}\n\nThe workflow: {template.description or template.name}")
        persona = step.model_copy(update={"role": "synthesizer"})
        if not common.preferred_executor_id:
            with contextlib.suppress(WaggleError):
                self._order(persona, Node(), common, Setting(), env)
                return persona
        return step


def _pledge(plan: Plan) -> Pledge:
    return Pledge(
        billing=billing(plan.choose(None, ()).readiness),
        policy=plan.policy,
        setup=plan.site.setup if plan.site else None,
        verify=plan.conditions.verify,
    )
