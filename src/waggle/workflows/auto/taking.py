"""Offers a task to the rules of its workspace, and starts it under the first that takes it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from waggle.config import Config
from waggle.dispatch.delegation import Delegator, RuledProposal, Ruling
from waggle.dispatch.plan import Terms
from waggle.dispatch.proposal import present
from waggle.dispatch.proposals import Proposals
from waggle.dispatch.request import Request
from waggle.egress.gate import Audience
from waggle.egress.receipts import Receipts
from waggle.errors import Conflict, WaggleError
from waggle.executor import UNKNOWN, Env
from waggle.memory.frames import Sensitivity, as_frame, strictest
from waggle.routing.router import Verdict
from waggle.runs.lifecycle import Run, Starter
from waggle.signals.log import Activity, SignalLog
from waggle.tools import load_tools
from waggle.wire import now, one_line
from waggle.workflows.auto import judging, loops
from waggle.workflows.auto.book import Rulebook, Use
from waggle.workflows.auto.judging import Case
from waggle.workflows.auto.rule import Rule
from waggle.workflows.auto.switch import STOPPED, Switch


@dataclass(frozen=True)
class Taking:
    book: Rulebook
    switch: Switch
    proposals: Proposals
    receipts: Receipts
    signals: SignalLog
    login_env: Callable[[], Env]
    config: Callable[[], Config]

    def take(self, proposal_id: str, env: Env, *, at_terminal: bool, detached: bool) -> RuledProposal:
        """The user's own proposal. No run has a terminal; without one, a run may be passing for the user."""
        case = Case(*self.proposals.plans.usable(proposal_id), at_terminal=at_terminal)
        if case.plan.asked_by != "user":
            raise Conflict("The rules have already been asked about this task; confirm it yourself, or reject it.")
        if not at_terminal:
            case = replace(case, depth=self._depth(Delegator("user")))
        return self._offer(case, env, unattended=detached)

    def delegate(self, request: Request, delegator: Delegator, *, only_propose: bool = False) -> RuledProposal:
        """Propose the task of an agent or a script, and start it if a rule takes it. It is shown no memories."""
        # Both come first, as the run that asks may end while its task is planned.
        depth, sensitivity = self._depth(delegator), self._exposure(request.workspace_id, delegator)
        if sensitivity == "private" and delegator.destination:
            request = request.model_copy(update={"privacy": "private"})
        env = self.login_env()
        proposal = self.proposals.propose(request, env, delegator.name)
        ruled = RuledProposal.of(proposal, Ruling())
        if not only_propose and self.book.of(proposal.workspace_id):
            plan, request = self.proposals.plans.usable(proposal.route_decision_id)
            case = Case(
                plan,
                request,
                delegated=True,
                depth=depth,
                sensitivity=sensitivity,
                unknown_executor=delegator.unknown_executor,
            )
            ruled = self._offer(case, env, unattended=True)
        return RuledProposal.of(ruled.without_memories(), ruled.auto)

    def judge(self, case: Case) -> Iterator[tuple[Rule, Terms] | str]:
        """Each rule that would take the task if it has room, with its executor, and each reason why one would not."""
        if not (rules := self.book.of(case.plan.workspace_id)):
            return
        if reason := STOPPED if self.switch.stopped else judging.needs_a_person(case, self.config()):
            yield reason
            return
        if not (applying := [rule for rule in rules if judging.applies(rule, case)]):
            yield judging.why_none_applies(case)
        for rule in applying:
            choice = judging.choose(rule, case)
            yield choice if isinstance(choice, str) else (rule, choice)

    def _offer(self, case: Case, env: Env, *, unattended: bool) -> RuledProposal:
        reasons = []
        for verdict in self.judge(case):
            if isinstance(verdict, str):
                reasons.append(verdict)
                continue
            try:
                return self._start(case, *verdict, env, unattended)
            except WaggleError as refusal:
                reasons.append(str(refusal))
        reason = self.proposals.redactor.redact(" ".join(dict.fromkeys(reasons))) or None
        if reason and not case.at_terminal:
            self._report_wait(case, reason)
        return RuledProposal.of(present(case.plan, case.request), Ruling(reason=reason))

    def _start(self, case: Case, rule: Rule, terms: Terms, env: Env, unattended: bool) -> RuledProposal:
        self._check_limits(case, rule)  # early too, to spare whatever admits a run
        run = self.proposals.confirm(
            case.plan.id,
            env,
            terms.id,
            allow_write=rule.access != "read-only",
            unattended=unattended,
            started_by=Starter(kind="auto", id=rule.id),
            claim=partial(self._claim, case, rule, self.proposals.registry.executor(terms.id).profile.streams),
        )
        selected = Verdict(id=terms.id, name=terms.name, reason=f"{rule.label} lets it run without asking.")
        proposal = present(case.plan, case.request, terms.id).model_copy(update={"selected": selected})
        return RuledProposal.of(proposal, Ruling(run_id=run.id, rule_id=rule.id))

    def _check_limits(self, case: Case, rule: Rule) -> None:
        self.switch.check()
        self.book.check_room(rule)
        if case.delegated:
            repeats = self.book.repeats(rule.workspace_id, case.task_hash, now() - loops.REPEAT_WINDOW)
            if reason := loops.repetition(rule.workspace_id, case.task_hash, self._under_way(), repeats):
                raise Conflict(reason)

    def _claim(self, case: Case, rule: Rule, streams: bool, run: Run) -> None:
        """In the transaction that records the run."""
        self._check_limits(case, rule)
        self.book.claim(rule, run, case.depth, case.task_hash, streams=streams)
        sensitivity = strictest([run.sensitivity, case.sensitivity])
        if case.sensitivity != "normal":
            self._pass_on_sensitivity(case, run, sensitivity)
        used = f"{self.book.used_today(rule):,} of {rule.daily_cap:,} today"
        text = f"{rule.label} started {run.executor_id} for {case.plan.asked_by} ({used}): {one_line(run.task, 200)}"
        metadata = {"tool": run.executor_id, "runId": run.id, "ruleId": rule.id, "depth": case.depth}
        self.signals.report(Activity("auto:started", text, run.workspace_id, metadata), sensitivity)

    def _pass_on_sensitivity(self, case: Case, run: Run, sensitivity: Sensitivity) -> None:
        """To the run's result, and through a receipt to whatever agents at its destination write next."""
        task = as_frame(case.plan.id, run.workspace_id, run.task, case.plan.asked_by, case.sensitivity)
        audience = Audience(run.workspace_id, run.destination, case.plan.policy)
        text = "\n\n".join(filter(None, case.texts.values()))
        self.proposals.gate.record(text, [task], audience, "delegation", run.id)

        def relabel() -> None:
            self.proposals.records.update(run.id, sensitivity=sensitivity)

        self.book.store.after_commit(relabel)  # The run is recorded after its claim, and started after this.

    def _report_wait(self, case: Case, reason: str) -> None:
        plan = case.plan
        text = f"Proposal {plan.id[:8]}, from {plan.asked_by}, waits for you. {reason}"
        with self.book.store.transaction():
            self.book.note_wait(plan.id, reason)
            activity = Activity("auto:waiting", text, plan.workspace_id, {"proposalId": plan.id})
            self.signals.report(activity, case.sensitivity)

    def _under_way(self) -> list[Use]:
        return self.book.uses(self.proposals.records.unfinished())

    def _depth(self, delegator: Delegator) -> int:
        return loops.depth_of(delegator, self._under_way(), load_tools())

    def _exposure(self, workspace_id: str, delegator: Delegator) -> Sensitivity:
        """A private task leaves no receipt that says so, so the runs that it may be count too: for a script, all."""
        destination = delegator.destination
        may_be = [
            run.sensitivity
            for run in self.proposals.records.unfinished()
            if run.workspace_id == workspace_id and destination in (run.destination, UNKNOWN, None)
        ]
        return strictest([*may_be, self.receipts.exposure(workspace_id, destination) if destination else "normal"])
