"""Proposing and confirming. Confirming runs every gate again, and never the search."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from functools import partial

from waggle.config import Config, read_toml
from waggle.dispatch.plan import Plan, Terms
from waggle.dispatch.planner import Planner, under_policy
from waggle.dispatch.plans import Plans
from waggle.dispatch.proposal import Proposal, present
from waggle.dispatch.request import Request
from waggle.egress.brief import write_handoff
from waggle.egress.gate import Audience, Gate, refusal
from waggle.egress.message import write_message
from waggle.egress.policy import Policies
from waggle.egress.upstream import write_upstream
from waggle.errors import Conflict
from waggle.executor import Env, Job, Readiness
from waggle.memory import Memory
from waggle.memory.frames import Frame, as_frame, strictest
from waggle.routing.gates import rejections
from waggle.routing.registry import Registry
from waggle.runs.lifecycle import Correction, Run, Starter
from waggle.runs.records import Records
from waggle.runs.supervisor import Launch, Supervisor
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
    records: Records
    supervisor: Supervisor
    admissions: list[Callable[[Run], AbstractContextManager[None]]] = field(default_factory=list)
    """Each is entered before a run is recorded, may take its time, and raises to keep the run from starting."""

    def propose(self, request: Request, env: Env, asked_by: str = "user") -> Proposal:
        request = request.cleaned(self.redactor)
        if request.continues and not request.attachment:
            attachment = self.plans.attachment(self.records.find(request.continues).route_decision_id)
            request = request.model_copy(update={"attachment": attachment, "attachment_is_earlier": True})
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
        self,
        proposal_id: str,
        env: Env,
        executor_id: str | None = None,
        removed: Sequence[str] = (),
        *,
        allow_write: bool,
        unattended: bool = False,
        started_by: Starter | None = None,
        waiting: Run | None = None,
        claim: Callable[[Run], None] | None = None,
    ) -> Run:
        """Start the run. `waiting` is the record that it has already, if it has been waiting for a limit.

        `claim` is called in the transaction that records the run, and may raise to keep it from starting.
        """
        plan, request, terms = self._chosen(proposal_id, executor_id, removed)
        if request.access != "read-only" and not allow_write:
            raise Conflict("This task writes files, which needs its own confirmation; confirm it with allowWrite.")
        config = read_toml(self.home.config, Config)
        self.memory.workspaces.place(plan.workspace_id, plan.conditions.folder)
        readiness = self._still_eligible(plan, terms, env, config)
        earlier = self.records.find(request.continues) if request.continues else None
        run = _run(
            waiting.id if waiting else new_id(), plan.without(removed, terms), request, terms, readiness, earlier
        ).model_copy(update={"started_by": started_by})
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
            writable=plan.site.path if plan.site and request.access != "read-only" else None,
            session_id=terms.session_id,
            tools=plan.conditions.tools,
            max_turns=plan.conditions.max_turns,
        )
        observe = partial(self.registry.observe, terms.id, readiness, env)
        launch = Launch(run, self.registry.executor(terms.id), job, plan.site, config.runs, unattended, observe)
        handoff_now = self.planner.handoff(request, earlier) if terms.handoff else []
        with ExitStack() as stack:
            for admission in self.admissions:
                stack.enter_context(admission(run))
            # One transaction: nothing can be forgotten or denied between the last check and the receipt.
            stack.enter_context(self.store.transaction())
            self.plans.confirm(plan)
            if earlier:
                self._take_over(earlier, run)
            audience = self._still_cleared(plan, terms)
            if terms.briefed:
                self.gate.record(terms.brief(plan.assignment), terms.frames, audience, "brief", run.id)
            if terms.handoff:
                _check_still_fit(terms.handoff, handoff_now, audience)
                self.gate.record(write_handoff(terms.handoff), terms.handoff, audience, "handoff", run.id)
            if earlier and request.attachment_is_earlier and (text := terms.attachment(request)) and terms.briefed:
                stored = as_frame(earlier.route_decision_id, plan.workspace_id, text, "attachment", request.privacy)
                self.gate.record(text, [stored], audience, "attachment", run.id)
            if terms.upstream:
                self.gate.record(write_upstream(terms.upstream), terms.upstream, audience, "workflow", run.id)
            if claim:
                claim(run)
            self.supervisor.launch(launch)
        return run

    def rivals_for(self, earlier: Run) -> list[Run]:
        """The unfinished runs that go on with the same work. No two may share a session or a worktree."""
        ours = {earlier.id, earlier.worktree_id, earlier.session_id} - {None}
        return [run for run in self.records.unfinished() if ours & {run.continues, run.worktree_id, run.session_id}]

    def _take_over(self, earlier: Run, run: Run) -> None:
        for rival in self.rivals_for(earlier):
            if rival.status != "waiting_for_limit":
                raise Conflict(f"Run {rival.id[:8]} is already going on with this work; let it end, or cancel it.")
            if rival.id != run.id:
                self.records.update(rival.id, "cancelled")  # Going on now makes waiting pointless.
        if earlier.status in ("completed", "cancelled"):  # Going on after a limit or an outage corrects nothing.
            self.records.update(earlier.id, correction=_correction(earlier, run))

    def _chosen(self, proposal_id: str, executor_id: str | None, removed: Sequence[str]) -> tuple[Plan, Request, Terms]:
        plan, request = self.plans.usable(proposal_id)
        if executor_id:
            self.registry.executor(executor_id)
        return plan, request, plan.choose(executor_id, removed)

    def _still_eligible(self, plan: Plan, terms: Terms, env: Env, config: Config) -> Readiness:
        (candidate,) = under_policy(self.registry.candidates(env, config.destinations, only=terms.id), plan.policy)
        if reasons := rejections(candidate, plan.task, now()):
            raise Conflict(f"{terms.name} can no longer take this task. {' '.join(reasons)}")
        if billing(candidate.readiness) != billing(terms.readiness):
            raise Conflict(f"The billing route or destination of {terms.name} has changed; ask for a new proposal.")
        return candidate.readiness

    def _still_cleared(self, plan: Plan, terms: Terms) -> Audience:
        policy = self.policies.of(self.memory.workspaces.get(plan.workspace_id), plan.checkout)
        if policy != plan.policy:
            raise Conflict("The workspace's policy has changed since the proposal; ask for a new one.")
        audience = Audience(plan.workspace_id, terms.readiness.destination, policy)
        current = self.memory.shelf.get([frame.id for frame in terms.frames])
        if len(self.gate.screen(current, audience, len(current)).passed) != len(terms.frames):
            raise Conflict("A memory in this proposal may no longer be sent; ask for a new one.")
        return audience


def _check_still_fit(shown: Sequence[Frame], current: Sequence[Frame], audience: Audience) -> None:
    shown_ids = {frame.id for frame in shown}
    if any(refusal(frame, audience) for frame in current if frame.id in shown_ids):
        raise Conflict("A part of this handoff may no longer be sent; ask for a new one.")


def _correction(earlier: Run, run: Run) -> Correction:
    if run.executor_id != earlier.executor_id:
        return "handoff"
    return "retry" if run.task == earlier.task else "follow_up"


def billing(readiness: Readiness) -> tuple[str | None, ...]:
    """All that decides who pays for a run and who reads it."""
    return readiness.auth_class, readiness.billing_route, readiness.destination, readiness.endpoint


def _message(plan: Plan, request: Request, terms: Terms) -> str:
    if not terms.briefed:
        return ""
    earlier_work = ((write_upstream, terms.upstream), (write_handoff, terms.handoff))
    handoff = "\n\n".join(write(frames) for write, frames in earlier_work if frames)
    return write_message(
        terms.brief(plan.assignment), handoff, terms.instructions, terms.attachment(request), request.prompt
    )


def _run(run_id: str, plan: Plan, request: Request, terms: Terms, readiness: Readiness, earlier: Run | None) -> Run:
    inputs: list[Frame | Run] = [*terms.frames, *terms.handoff, *terms.upstream]
    inputs += [earlier] if earlier and terms.session_id else []
    return Run(
        id=run_id,
        workspace_id=plan.workspace_id,
        task=request.prompt,
        category=plan.task.category,
        executor_id=terms.id,
        recommended_id=plan.decision.recommended_id,
        overridden=terms.id not in (plan.decision.recommended_id or terms.id, earlier and earlier.executor_id),
        route_decision_id=plan.id,
        continues=earlier.id if earlier else None,
        conditions=plan.conditions,
        worktree_id=plan.site.id if plan.site else None,
        session_id=terms.session_id,
        billing_route=readiness.billing_route,
        brief_hash=sha256(terms.brief(plan.assignment)),
        frame_ids=[frame.id for frame in terms.frames],
        destination=readiness.destination,
        sensitivity=strictest([request.privacy, *(each.sensitivity for each in inputs)]),
        personal=any(each.personal for each in inputs),
        access=request.access,
        auth_class=readiness.auth_class,
        tool_version=readiness.version,
        created_at=now(),
    )
