"""Takes tasks from the team's queue, one at a time, for the workspaces that this machine is opted in for."""

import contextlib
import sqlite3
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from waggle.config import Config
from waggle.dispatch.plan import Plan, Terms
from waggle.dispatch.planner import SEARCH_DEPTH, under_policy
from waggle.dispatch.proposals import Proposals
from waggle.dispatch.request import Request
from waggle.dispatch.setting import METERED, Setting
from waggle.egress.gate import MAX_SENT_CHARS, Audience, refusal
from waggle.egress.policy import TeamLimits
from waggle.egress.relevance import worth_sending
from waggle.errors import Conflict, Forbidden, WaggleError
from waggle.executor import TEAM, Access, Env
from waggle.git import fields, git
from waggle.memory.curation import pinned_notes
from waggle.memory.frames import as_frame
from waggle.routing.gates import Candidate, rejections
from waggle.routing.gates import Task as Work
from waggle.runs.lifecycle import Run, Starter
from waggle.team.accounting import NotReserved
from waggle.team.membership import Membership, TeamWorkspace
from waggle.team.outbox import Outbox
from waggle.team.protocol import Held, Offer, Orders, Presence, Role, Task
from waggle.team.rules import limits_for
from waggle.team.sharing import Sharing
from waggle.wire import clip, now
from waggle.workflows.auto.switch import Switch

IDLE_S = 60
UNSAID = "The details may not leave the runner; its owner finds them with `waggle runs list`."


@dataclass(frozen=True)
class Runner:
    proposals: Proposals
    membership: Membership
    outbox: Outbox
    sharing: Sharing
    login_env: Callable[[], Env]
    config: Callable[[], Config]
    switch: Switch
    nudged: threading.Event = field(default_factory=threading.Event)
    _put_off: list[tuple[Task, Role, TeamWorkspace]] = field(default_factory=list)
    """The task, if any, that was claimed just as the hub went away, and so has not started yet."""

    def able(self, workspace_id: str, access: Access = "read-only") -> list[Candidate]:
        """The executors that could take a task now. No person confirms it, so none that uses a subscription."""
        policy = self.membership.audience(workspace_id).policy
        candidates = self.proposals.registry.candidates(self.login_env(), self.config().destinations)
        work = Work(access=access, answerable=False)
        return [
            each
            for each in under_policy(candidates, policy)
            if each.readiness.auth_class in METERED and not rejections(each, work, now())
        ]

    def turn(self) -> float:
        """Check in with the hub, and do as it says. Returns the seconds until that is due again."""
        store = self.proposals.store
        claims = store.rows("SELECT * FROM team_claims")
        holding = [self._held(claim) for claim in claims]
        unstarted = [Held(id=task.id, attempt=task.attempt) for task, _, _ in self._put_off]
        is_busy = bool(unstarted) or any(held.status == "running" for held in holding)
        places = (
            {}
            if is_busy or self.switch.stopped
            else {each.repository: each for each in self.membership.all() if each.runner}
        )
        offers = [offer for place in places.values() if (offer := self._offer(place))]
        if not (holding or unstarted or offers):
            return IDLE_S
        presence = Presence(holding=holding + unstarted, offers=offers).model_dump_json()
        orders = Orders.model_validate_json(self.membership.hub.call("POST", "/runner", presence))
        for claim, held in zip(claims, holding, strict=True):
            if held.status != "running":
                store.change("DELETE FROM team_claims WHERE task_id = ? AND attempt = ?", held.id, held.attempt)
            elif held.id in orders.stop:
                self._cancel(self.proposals.records.find(claim["run_id"]))
        if self._put_off:
            task, author_role, place = self._put_off.pop()
            if task.id not in orders.stop:
                self._take(task, author_role, place)
            return 0
        if orders.task:
            self._take(orders.task, orders.author_role or "viewer", places[orders.task.repository])
            return 0
        return orders.lease_seconds / 4 if is_busy else IDLE_S

    def abandon(self) -> None:
        """This machine is out of the team, so nobody could cancel its run or get its answer."""
        for run in self.proposals.records.unfinished():
            if run.team_task_id:
                self._cancel(run)

    def _cancel(self, run: Run) -> None:
        with contextlib.suppress(Conflict):  # It has just ended by itself.
            self.proposals.supervisor.cancel(run)

    def _offer(self, place: TeamWorkspace) -> Offer | None:
        try:
            self.proposals.memory.workspaces.place(place.workspace_id)
            able = self.able(place.workspace_id)
            is_mute = self.membership.audience(place.workspace_id).policy.denial(TEAM)
        except WaggleError:  # Its folder is gone, or the configuration is broken: another runner should have the task.
            return None
        if is_mute or not able:
            return None
        executor_ids = [each.profile.id for each in able]
        return Offer(repository=place.repository, writes=place.runner != "read-only", executor_ids=executor_ids)

    def _take(self, task: Task, author_role: Role, place: TeamWorkspace) -> None:
        proposals, env = self.proposals, self.login_env()

        def claim(run: Run) -> None:
            """In the transaction that records the run, so that no attempt is launched twice."""
            self.switch.check()
            current = self.membership.find(place.workspace_id)
            if not current or current.runner not in (task.access, "workspace-write"):
                raise Conflict("Its runner was switched off.")
            proposals.store.change("INSERT INTO team_claims VALUES (?, ?, ?, NULL, 0)", task.id, task.attempt, run.id)

        try:
            # The answer goes to the team, so the run gets the team's notes and cannot search for others.
            request = Request(
                workspace_id=place.workspace_id,
                prompt=task.prompt,
                access=task.access,
                preferred_executor_id=task.executor_id,
                use_memory=False,
            ).cleaned(proposals.redactor)
            plan = proposals.planner.plan(
                request, env, self.config(), "user", Setting(frame_ids=self._team_notes(request))
            )
            limits = limits_for(self.membership.standing.policy, task.author, author_role, task.repository)
            terms, removed = _choose(plan, limits)
            plan = plan.model_copy(update={"terms": [_with_committed_instructions(terms, plan.checkout)]})
            proposals.plans.add(plan, request)
            proposals.confirm(
                plan.id,
                env,
                terms.id,
                removed,
                allow_write=place.runner != "read-only",
                started_by=Starter(kind="queue", id=task.id),
                claim=claim,
            )
        except NotReserved:
            self._put_off.append((task, author_role, place))
            raise
        except WaggleError as error:
            reason = self._words(task.id, place.workspace_id, f"It was not started. {error}", None, record=True)
            sql = "INSERT OR IGNORE INTO team_claims VALUES (?, ?, NULL, ?, 1)"
            proposals.store.change(sql, task.id, task.attempt, reason)

    def _team_notes(self, request: Request) -> list[str]:
        memory = self.proposals.memory
        hits = memory.search.find(request.workspace_id, request.prompt, SEARCH_DEPTH, notes_only=True)
        shared = [hit for hit in hits if hit.frame.origin == "repository" or self.sharing.is_shared(hit.frame.id)]
        pinned = [each for each in pinned_notes(memory.shelf, request.workspace_id) if self.sharing.is_shared(each.id)]
        return list(dict.fromkeys(frame.id for frame in (*pinned, *worth_sending(request.prompt, shared))))

    def _held(self, claim: sqlite3.Row) -> Held:
        records, held = self.proposals.records, {"id": claim["task_id"], "attempt": claim["attempt"]}
        if not claim["run_id"] or not records.exists(claim["run_id"]):
            return Held(**held, status="failed", result=claim["refusal"] or "Its runner's memory was purged.")
        run = records.find(claim["run_id"])
        if not run.ended:
            return Held(**held)
        with self.proposals.store.transaction():
            result = self._words(claim["task_id"], run.workspace_id, _account(run), run, record=not claim["reported"])
            self.proposals.store.change("UPDATE team_claims SET reported = 1 WHERE run_id = ?", run.id)
        return Held(**held, status="failed" if run.verification == "failed" else run.status, result=result)

    def _words(self, task_id: str, workspace_id: str, text: str, run: Run | None, *, record: bool) -> str:
        """`text` as the gate lets it go to the team."""
        frame = as_frame(
            task_id, workspace_id, clip(text, MAX_SENT_CHARS), "result", run.sensitivity if run else "normal"
        )
        try:
            frame = self.outbox.cleared(frame.model_copy(update={"personal": bool(run and run.personal)}))
        except Forbidden:
            return UNSAID
        if record:
            self.outbox.record(frame.content, frame, run.id if run else None)
        return frame.content


def _choose(plan: Plan, authors: TeamLimits) -> tuple[Terms, list[str]]:
    """The best executor that needs no confirming, and the frames to leave out. The author's limits hold too."""
    reasons = [verdict.reason for verdict in plan.decision.rejected if verdict.id == plan.task.asked_for]
    theirs = plan.policy.model_copy(update={"team": authors})
    for terms in plan.terms:
        audience = Audience(plan.workspace_id, terms.readiness.destination, theirs)
        if denial := authors.denial(audience.destination):
            reasons.append(denial)
        elif terms.readiness.auth_class in METERED:
            return terms, [frame.id for frame in terms.frames if refusal(frame, audience)]
    raise Conflict(" ".join(["No executor with an API key or a local model may take it.", *dict.fromkeys(reasons)]))


def _with_committed_instructions(terms: Terms, checkout: Path) -> Terms:
    """The runner's own, such as a CLAUDE.md in their home, are not for a teammate's eyes."""
    committed = {checkout / name for name in fields(git(checkout, "ls-files", "-z"))} if terms.instructions else ()
    return terms.model_copy(update={"instructions": [each for each in terms.instructions if each.path in committed]})


def _account(run: Run) -> str:
    remarks = {
        "Its verifier failed.": run.verification == "failed",
        f"Its changes wait on the runner, for `waggle runs diff {run.id[:8]}` there.": run.access != "read-only",
    }
    outcome = run.result or (run.failure.message if run.failure else f"The run was {run.status}.")
    return "\n\n".join([*filter(remarks.get, remarks), outcome])
