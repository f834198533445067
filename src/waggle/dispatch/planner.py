"""Makes a plan: routes a task, searches memory once, and puts the findings through the gate for each executor."""

from dataclasses import replace
from datetime import timedelta

from waggle.config import Config
from waggle.dispatch.plan import Plan, Terms
from waggle.dispatch.request import Request
from waggle.egress.brief import MAX_FRAMES, Assignment, fit
from waggle.egress.gate import Audience, Gate
from waggle.egress.message import read_instructions
from waggle.egress.policy import Policies, Policy
from waggle.egress.relevance import worth_sending
from waggle.executor import Env
from waggle.memory import Memory
from waggle.memory.curation import pinned_notes
from waggle.memory.frames import Frame
from waggle.routing.classify import classify
from waggle.routing.gates import Candidate, Task
from waggle.routing.registry import Registry
from waggle.routing.router import Decision, route
from waggle.scan.secrets import Redactor
from waggle.wire import new_id, now

LIFETIME = timedelta(minutes=30)
SEARCH_DEPTH = 60


def under_policy(candidates: list[Candidate], policy: Policy) -> list[Candidate]:
    return [replace(each, denial=policy.denial(each.readiness.destination)) for each in candidates]


class Planner:
    def __init__(self, memory: Memory, registry: Registry, policies: Policies, gate: Gate, redactor: Redactor) -> None:
        self._memory = memory
        self._registry = registry
        self._policies = policies
        self._gate = gate
        self._redactor = redactor

    def plan(self, request: Request, env: Env, config: Config, asked_by: str) -> Plan:
        workspace = self._memory.workspaces.get(request.workspace_id)
        place = self._memory.workspaces.place(workspace.id, request.cwd)
        task = self._task(request, config)
        self._memory.repository.refresh(workspace, place)
        dropped = {self._memory.shelf.find(prefix, workspace.id).id for prefix in request.drop_frame_ids}
        policy = self._policies.of(workspace, place.checkout)
        candidates = under_policy(self._registry.candidates(env, config.destinations), policy)
        decision = route(task, candidates, now())

        folder = request.cwd.resolve() if request.cwd else place.checkout
        assignment = Assignment(request.prompt, request.acceptance, place.checkout, folder, request.access)
        by_id = {candidate.profile.id: candidate for candidate in candidates}
        frames = self._relevant_frames(request)
        terms = []
        for candidate in (by_id[score.id] for score in decision.scores):
            audience = Audience(workspace.id, candidate.readiness.destination, policy)
            terms.append(self._terms(candidate, assignment, frames, audience, env).without(dropped))
        return Plan(
            id=new_id(),
            workspace_id=workspace.id,
            asked_by=asked_by,
            expires_at=now() + LIFETIME,
            assignment=assignment,
            task=task,
            policy=policy,
            decision=decision,
            terms=terms,
        )

    def advise(self, task: str, policy: Policy, env: Env, config: Config) -> Decision:
        """Who would take `task`, with nothing searched or stored."""
        candidates = under_policy(self._registry.candidates(env, config.destinations), policy)
        return route(self._task(Request(workspace_id="", prompt=task), config), candidates, now())

    def _task(self, request: Request, config: Config) -> Task:
        for executor_id in filter(None, (request.preferred_executor_id, config.routing.prefer)):
            self._registry.executor(executor_id)
        reading = classify(request.prompt)
        return Task(
            category=reading.category,
            confident=reading.confident,
            answerable=reading.question and request.use_memory and not request.attachment,
            access=request.access,
            private=request.privacy == "private",
            asked_for=request.preferred_executor_id,
            preferred=config.routing.prefer,
        )

    def _relevant_frames(self, request: Request) -> list[Frame]:
        if not request.use_memory:
            return []
        hits = self._memory.search.find(request.workspace_id, request.prompt, SEARCH_DEPTH, notes_only=True)
        pinned = pinned_notes(self._memory.shelf, request.workspace_id)
        return [*pinned, *(frame for frame in worth_sending(hits) if not frame.pinned)]

    def _terms(
        self, candidate: Candidate, assignment: Assignment, frames: list[Frame], audience: Audience, env: Env
    ) -> Terms:
        profile = candidate.profile
        terms = Terms(
            id=profile.id, name=profile.name, readiness=candidate.readiness, briefed=not profile.questions_only
        )
        if not terms.briefed:
            return terms
        screening = self._gate.screen(frames, audience, MAX_FRAMES)
        files = self._registry.executor(profile.id).instruction_files(assignment.checkout, assignment.folder, env)
        return terms.model_copy(
            update={
                "frames": fit(assignment, screening.passed),
                "withheld": screening.withheld,
                "instructions": list(read_instructions(files, self._redactor)),
            }
        )
