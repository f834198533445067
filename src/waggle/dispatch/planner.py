"""Makes a plan: routes a task, searches memory once, and puts the findings through the gate for each executor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache, partial
from pathlib import Path

from waggle.config import Config
from waggle.dispatch.handoffs import Handoffs
from waggle.dispatch.plan import Plan, Terms
from waggle.dispatch.request import Request
from waggle.dispatch.setting import Setting, objection
from waggle.egress.brief import MAX_FRAMES, Assignment, fit
from waggle.egress.gate import Audience, Gate, too_sensitive
from waggle.egress.message import read_instructions
from waggle.egress.policy import Policies, Policy
from waggle.egress.relevance import worth_sending
from waggle.errors import BadInput, Conflict
from waggle.executor import Env
from waggle.memory import Memory
from waggle.memory.curation import pinned_notes
from waggle.memory.frames import Frame
from waggle.memory.places import Place
from waggle.routing.classify import classify
from waggle.routing.decisions import Inputs
from waggle.routing.gates import Candidate, Task
from waggle.routing.learning import WINDOW, tally
from waggle.routing.registry import Registry
from waggle.routing.router import Decision
from waggle.routing.rules import RULES
from waggle.runs.lifecycle import Conditions, Run
from waggle.runs.records import Records
from waggle.runs.worktrees import Site, Worktrees
from waggle.scan.secrets import Redactor
from waggle.tools import sandbox
from waggle.wire import new_id, now

LIFETIME = timedelta(minutes=30)
SEARCH_DEPTH = 60


def under_policy(candidates: list[Candidate], policy: Policy) -> list[Candidate]:
    return [replace(each, denial=policy.denial(each.readiness.destination)) for each in candidates]


@dataclass(frozen=True)
class _Material:
    """All that might be sent, before the gate has seen it."""

    place: Place
    folder: Path
    assignment: Assignment
    frames: list[Frame]
    earlier: Run | None
    handoff: Callable[[], list[Frame]]
    upstream: Sequence[Frame]


@dataclass(frozen=True)
class Planner:
    memory: Memory
    registry: Registry
    policies: Policies
    gate: Gate
    redactor: Redactor
    records: Records
    worktrees: Worktrees
    handoffs: Handoffs

    def plan(self, request: Request, env: Env, config: Config, asked_by: str, setting: Setting | None = None) -> Plan:
        setting = setting or Setting()
        workspace = self.memory.workspaces.get(request.workspace_id)
        place = self.memory.workspaces.place(workspace.id, request.cwd)
        earlier = self._earlier(request)
        request = _as_narrow_as(earlier, request)
        task = self._task(request, config)
        if not setting.confirmed:
            self.memory.repository.refresh(workspace, place)
        dropped = {self.memory.shelf.find(prefix, workspace.id).id for prefix in request.drop_frame_ids}
        dropped |= earlier.conditions.dropped if earlier else set()
        policy = self.policies.of(workspace, place.checkout)
        only = request.preferred_executor_id if setting.confirmed else None
        candidates = []
        for each in under_policy(self.registry.candidates(env, config.destinations, only=only), policy):
            audience = Audience(workspace.id, each.readiness.destination, policy)
            candidates.append(replace(each, denial=each.denial or objection(each, request, setting, audience)))
        inputs = self._inputs(task, candidates)
        decision = inputs.decide()

        plan_id, site_id = new_id(), setting.site_id or (earlier.worktree_id if earlier else None)
        site = self.worktrees.reuse(site_id) if site_id else None
        if not site and (setting.site_id or request.access != "read-only"):
            site = self.worktrees.plan(setting.site_id or plan_id, workspace, place, env)
        folder = request.cwd.resolve() if request.cwd else place.checkout
        conditions = _conditions(request, folder, site if request.access != "read-only" else None, dropped, env)
        root = site.path if site else place.checkout
        assignment = Assignment(
            request.prompt,
            request.acceptance,
            root,
            root / folder.relative_to(place.checkout),
            request.access,
            conditions.verify,
        )
        handoff = cache(partial(self.handoff, request, earlier))
        ids = setting.frame_ids
        frames = self._relevant_frames(request, earlier) if ids is None else self.memory.shelf.get(ids)
        material = _Material(place, folder, assignment, frames, earlier, handoff, setting.upstream)
        by_id = {candidate.profile.id: candidate for candidate in candidates}
        terms = []
        for candidate in (by_id[score.id] for score in decision.scores):
            audience = Audience(workspace.id, candidate.readiness.destination, policy)
            terms.append(self._terms(candidate, material, audience, env).without(dropped))
        return Plan(
            id=plan_id,
            workspace_id=workspace.id,
            asked_by=asked_by,
            expires_at=now() + LIFETIME,
            assignment=assignment,
            checkout=place.checkout,
            conditions=conditions,
            site=site,
            task=task,
            policy=policy,
            decision=decision,
            inputs=inputs,
            terms=terms,
        )

    def advise(self, task: str, policy: Policy, env: Env, config: Config) -> Decision:
        """Who would take `task`, with nothing searched or stored. Agents may read the answer."""
        candidates = under_policy(self.registry.candidates(env, config.destinations), policy)
        inputs = self._inputs(self._task(Request(workspace_id="", prompt=task), config), candidates)
        return inputs.decide().without_evidence()

    def reconsider(self, past: Inputs) -> Decision:
        """The same task and executors, in the state that they were in, under today's results and rules."""
        return self._inputs(past.task, past.candidates).model_copy(update={"at": past.at}).decide()

    def _inputs(self, task: Task, candidates: Sequence[Candidate]) -> Inputs:
        at, labels = now(), self.records.outcomes.labels
        tallied = [
            replace(each, tally=tally(labels(each.profile.id, task.category, at, WINDOW))) for each in candidates
        ]
        return Inputs(task=task, candidates=tallied, at=at, rules=RULES)

    def _task(self, request: Request, config: Config) -> Task:
        for executor_id in filter(None, (request.preferred_executor_id, config.routing.prefer)):
            self.registry.executor(executor_id)
        reading = classify(request.prompt)
        return Task(
            category=reading.category,
            confident=reading.confident,
            answerable=reading.question
            and request.use_memory
            and not (request.attachment or request.verify or request.continues_session),
            access=request.access,
            private=request.privacy == "private",
            asked_for=request.preferred_executor_id,
            preferred=config.routing.prefer,
        )

    def _earlier(self, request: Request) -> Run | None:
        earlier = self.records.find(request.continues) if request.continues else None
        if earlier and (earlier.workspace_id != request.workspace_id or not earlier.ended):
            raise Conflict(f"Run {earlier.id[:8]} is not a finished run of this workspace; let it end, or cancel it.")
        if earlier and earlier.conditions.private and request.privacy != "private":
            raise Conflict(f"Run {earlier.id[:8]} was private, so what goes on with it must be too.")
        return earlier

    def handoff(self, request: Request, earlier: Run | None) -> list[Frame]:
        if request.continues_session:
            return self.handoffs.of_session(request.workspace_id, request.continues_session)
        return self.handoffs.of_run(earlier) if earlier else []

    def _relevant_frames(self, request: Request, earlier: Run | None) -> list[Frame]:
        if not request.use_memory:
            return []
        hits = self.memory.search.find(request.workspace_id, request.prompt, SEARCH_DEPTH, notes_only=True)
        frames = [
            frame
            for frame in worth_sending(request.prompt, hits)
            if not frame.pinned and frame.id != (earlier and earlier.note_id)
        ]
        return [*pinned_notes(self.memory.shelf, request.workspace_id), *frames]

    def _terms(self, candidate: Candidate, material: _Material, audience: Audience, env: Env) -> Terms:
        profile, earlier = candidate.profile, material.earlier
        terms = Terms(
            id=profile.id, name=profile.name, readiness=candidate.readiness, briefed=not profile.questions_only
        )
        if not terms.briefed:
            return terms
        screening = self.gate.screen(material.frames, audience, MAX_FRAMES)
        changes: dict[str, object] = {
            "frames": fit(material.assignment, screening.passed),
            "withheld": screening.withheld,
            "upstream": self._whole(material.upstream, audience),
        }
        if earlier and profile.resumes and _can_resume(earlier, profile.id, audience):
            return terms.model_copy(update=changes | {"session_id": earlier.session_id})
        files = self.registry.executor(profile.id).instruction_files(material.place.checkout, material.folder, env)
        handoff = self.gate.screen(material.handoff(), audience, len(material.handoff()))
        changes["instructions"] = list(read_instructions(files, self.redactor))
        changes |= {"handoff": handoff.passed, "withheld": [*screening.withheld, *handoff.withheld]}
        return terms.model_copy(update=changes)

    def _whole(self, upstream: Sequence[Frame], audience: Audience) -> list[Frame]:
        """A step can do without a memory, but not without what it was written to work on."""
        screening = self.gate.screen(upstream, audience, len(upstream))
        for withheld in screening.withheld:
            step = next(frame.title for frame in upstream if frame.id == withheld.frame_id)
            raise Conflict(f"What step {step} passes on may not go to {audience.destination}. {withheld.reason}")
        return screening.passed


def _as_narrow_as(earlier: Run | None, request: Request) -> Request:
    """An executor that goes on with its own run keeps the tools and the turns that it was held to."""
    if not earlier or earlier.executor_id != request.preferred_executor_id:
        return request
    unset = [name for name in ("tools", "max_turns") if getattr(request, name) is None]
    return request.model_copy(update={name: getattr(earlier.conditions, name) for name in unset})


def _can_resume(earlier: Run, executor_id: str, audience: Audience) -> bool:
    """Resuming sends the whole session again, so its destination must still be one that may have it."""
    same = (earlier.executor_id, earlier.destination) == (executor_id, audience.destination)
    return same and bool(earlier.session_id) and not too_sensitive(earlier.sensitivity, audience)


def _conditions(request: Request, folder: Path, site: Site | None, dropped: set[str], env: Env) -> Conditions:
    verify = request.verify or (site.setup.verify if site else None)
    if verify and (obstacle := sandbox.obstacle(env)):
        raise Conflict(f"The verifier runs the agent's code, so it cannot run here. {obstacle}")
    if request.retries and not (verify and site):
        raise BadInput(
            "A retry gives a failed verification back to an agent that can mend it; add --write and --verify."
        )
    return Conditions(
        folder=folder,
        private=request.privacy == "private",
        acceptance=request.acceptance,
        model=request.model,
        timeout_seconds=request.timeout_seconds,
        verify=verify,
        retries=request.retries,
        tools=request.tools,
        max_turns=request.max_turns,
        use_memory=request.use_memory,
        dropped=frozenset(dropped),
    )
