"""Proposing and confirming. Confirming runs every gate again, and never the search."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from waggle.config import Config, read_toml
from waggle.dispatch.plan import Plan, Terms
from waggle.dispatch.planner import Planner, under_policy
from waggle.dispatch.plans import Plans
from waggle.dispatch.proposal import Proposal, present
from waggle.dispatch.request import Request
from waggle.egress.gate import Audience, Gate
from waggle.egress.message import write_message
from waggle.egress.policy import Policies
from waggle.errors import Conflict
from waggle.executor import Env, Job, Readiness
from waggle.memory import Memory
from waggle.memory.frames import strictest
from waggle.routing.gates import rejections
from waggle.routing.registry import Registry
from waggle.runs.lifecycle import Run
from waggle.runs.supervisor import Supervisor
from waggle.scan.secrets import Redactor
from waggle.settings import Home
from waggle.store import Store
from waggle.wire import new_id, now, sha256


@dataclass(frozen=True)
class Proposals:
    home: Home
    store: Store
    redactor: Redactor
    memory: Memory
    policies: Policies
    gate: Gate
    registry: Registry
    planner: Planner
    plans: Plans
    supervisor: Supervisor

    def propose(self, request: Request, env: Env, asked_by: str = "user") -> Proposal:
        request = request.cleaned(self.redactor)
        plan = self.planner.plan(request, env, read_toml(self.home.config, Config), asked_by)
        self.plans.add(plan, request)
        return present(plan, request)

    def renew(self, proposal_id: str, env: Env) -> Proposal:
        """Replace an open proposal with one for the same request, as things stand now."""
        plan_id, asked_by, request = self.plans.request(proposal_id)
        proposal = self.propose(request, env, asked_by)
        self.plans.reject(plan_id)
        return proposal

    def preview(self, proposal_id: str, executor_id: str | None, removed: Sequence[str]) -> tuple[Proposal, str]:
        """What confirming with these choices would do, and the whole message that it would send."""
        plan, request, terms = self._chosen(proposal_id, executor_id, removed)
        return present(plan, request, executor_id, removed), _message(plan, request, terms)

    def confirm(
        self, proposal_id: str, env: Env, executor_id: str | None, removed: Sequence[str], *, allow_write: bool
    ) -> Run:
        plan, request, terms = self._chosen(proposal_id, executor_id, removed)
        if request.access != "read-only" and not allow_write:
            raise Conflict("This task writes files, which needs its own confirmation; confirm it with allowWrite.")
        config = read_toml(self.home.config, Config)
        self.memory.workspaces.place(plan.workspace_id, plan.assignment.folder)
        readiness = self._still_eligible(plan, terms, env, config)
        run = _run(plan, request, terms, readiness)
        job = Job(
            run_id=run.id,
            workspace_id=plan.workspace_id,
            task=request.prompt,
            message=_message(plan, request, terms),
            cwd=plan.assignment.folder,
            env=env,
            access=request.access,
            model=request.model,
            readiness=readiness,
            hidden=(self.home.path,),
        )
        # One transaction: nothing can be forgotten or denied between the last check and the receipt.
        with self.store.transaction():
            self.plans.confirm(plan)
            audience = self._still_cleared(plan, terms)
            if terms.briefed:
                self.gate.record(terms.brief(plan.assignment), terms.frames, audience, "brief", run.id)
            timeout_s = request.timeout_seconds or config.runs.timeout_seconds
            observe = partial(self.registry.observe, terms.id, readiness, env)
            self.supervisor.launch(run, self.registry.executor(terms.id), job, timeout_s, observe)
        return run

    def _chosen(self, proposal_id: str, executor_id: str | None, removed: Sequence[str]) -> tuple[Plan, Request, Terms]:
        plan, request = self.plans.usable(proposal_id)
        if executor_id:
            self.registry.executor(executor_id)
        return plan, request, plan.choose(executor_id, removed)

    def _still_eligible(self, plan: Plan, terms: Terms, env: Env, config: Config) -> Readiness:
        (candidate,) = under_policy(self.registry.candidates(env, config.destinations, only=terms.id), plan.policy)
        if reasons := rejections(candidate, plan.task, now()):
            raise Conflict(f"{terms.name} can no longer take this task. {' '.join(reasons)}")
        if _billing(candidate.readiness) != _billing(terms.readiness):
            raise Conflict(f"The billing route or destination of {terms.name} has changed; ask for a new proposal.")
        return candidate.readiness

    def _still_cleared(self, plan: Plan, terms: Terms) -> Audience:
        policy = self.policies.of(self.memory.workspaces.get(plan.workspace_id), plan.assignment.checkout)
        if policy != plan.policy:
            raise Conflict("The workspace's policy has changed since the proposal; ask for a new one.")
        audience = Audience(plan.workspace_id, terms.readiness.destination, policy)
        current = self.memory.shelf.get([frame.id for frame in terms.frames])
        if len(self.gate.screen(current, audience, len(current)).passed) != len(terms.frames):
            raise Conflict("A memory in this proposal may no longer be sent; ask for a new one.")
        return audience


def _billing(readiness: Readiness) -> tuple[object, ...]:
    return readiness.auth_class, readiness.billing_route, readiness.destination, readiness.endpoint


def _message(plan: Plan, request: Request, terms: Terms) -> str:
    if not terms.briefed:
        return ""
    return write_message(terms.brief(plan.assignment), terms.instructions, request.attachment, request.prompt)


def _run(plan: Plan, request: Request, terms: Terms, readiness: Readiness) -> Run:
    return Run(
        id=new_id(),
        workspace_id=plan.workspace_id,
        task=request.prompt,
        category=plan.task.category,
        executor_id=terms.id,
        route_decision_id=plan.id,
        brief_hash=sha256(terms.brief(plan.assignment)),
        frame_ids=[frame.id for frame in terms.frames],
        destination=readiness.destination,
        sensitivity=strictest([request.privacy, *(frame.sensitivity for frame in terms.frames)]),
        personal=any(frame.personal for frame in terms.frames),
        access=request.access,
        auth_class=readiness.auth_class,
        tool_version=readiness.version,
        created_at=now(),
    )
