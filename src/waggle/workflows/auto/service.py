"""What can be asked of auto mode."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from waggle.dispatch.delegation import RuledProposal, Ruling
from waggle.dispatch.plans import Waiting
from waggle.executor import Env
from waggle.signals.log import Activity
from waggle.wire import Model
from waggle.workflows.auto.allowance import falls_within
from waggle.workflows.auto.book import Rulebook
from waggle.workflows.auto.granting import draft_rule
from waggle.workflows.auto.judging import Case
from waggle.workflows.auto.rule import Rule, Scope
from waggle.workflows.auto.stopping import Stopping
from waggle.workflows.auto.switch import Switch
from waggle.workflows.auto.taking import Taking
from waggle.workflows.schedules.schedule import Schedule
from waggle.workflows.schedules.service import Schedules


class RuleView(Rule):
    workspace: str
    in_plain_words: str
    used_today: int
    schedules: list[str]
    """The names of those whose ticks count towards its cap."""


class State(Model):
    stopped: bool
    rules: list[RuleView]


class Explained(Waiting):
    reason: str | None
    """Why no rule took it. None if its workspace had none."""


@dataclass(frozen=True)
class Auto:
    book: Rulebook
    switch: Switch
    taking: Taking
    stopping: Stopping
    schedules: Schedules
    renew_login_env: Callable[[], Env]

    def state(self, workspace_id: str | None) -> State:
        return State(stopped=self.switch.stopped, rules=list(map(self.view, self.book.of(workspace_id))))

    def view(self, rule: Rule) -> RuleView:
        charters = [each.charter for each in self.schedules.book.of(rule.workspace_id)]
        return RuleView(
            **dict(rule),
            workspace=self.taking.proposals.memory.workspaces.get(rule.workspace_id).name,
            in_plain_words=rule.in_words(),
            used_today=self.book.used_today(rule),
            schedules=[each.name for each in charters if any(falls_within(order, rule) for order in each.orders)],
        )

    def waiting(self, workspace_id: str) -> list[Explained]:
        """What agents have proposed, and what the user's own scripts ran into. Newest first."""
        found = (*self.taking.proposals.plans.waiting(workspace_id), *self.book.waiting(workspace_id))
        waiting = sorted(set(found), key=lambda each: each.expires_at, reverse=True)
        return [Explained(**dict(each), reason=self.book.why_waiting(each.id)) for each in waiting]

    def renew(self, proposal_id: str, env: Env) -> RuledProposal:
        """A proposal that waited goes on waiting, for the same reason, under its new id."""
        proposals = self.taking.proposals
        reason = self.book.why_waiting(proposals.plans.request(proposal_id)[0])
        proposal = proposals.renew(proposal_id, env)
        if reason:
            self.book.note_wait(proposal.route_decision_id, reason)
        return RuledProposal.of(proposal, Ruling(reason=reason))

    def propose(self, scope: Scope, executor_ids: Sequence[str], env: Env) -> Rule:
        """A rule for delegations is judged in the environment that their runs will have."""
        env = self.renew_login_env() if scope.delegations else env
        rule = draft_rule(scope, executor_ids, env, self.taking.proposals.planner, self.taking.config())
        self.book.offer(rule)
        return rule

    def confirm(self, proposal_id: str, *, allow_write: bool) -> Rule:
        with self.book.store.transaction():
            return self._report(self.book.confirm(proposal_id, allow_write=allow_write), "added")

    def remove(self, prefix: str) -> Rule:
        """Its runs go on to their end."""
        with self.book.store.transaction():
            self.book.remove(rule := self.book.find(prefix))
            return self._report(rule, "removed")

    def take_schedule(self, proposal_id: str, *, catch_up: bool) -> Schedule | str | None:
        """Add a proposed schedule that lies within a rule, or say why not. None where there is no rule."""
        charter = self.schedules.offered(proposal_id)
        if not self.book.of(charter.workspace_id):
            return None
        if charter.resumes:  # as only a template's does
            return "A workflow's steps come from a file, so you confirm them yourself."
        reasons = []
        for verdict in self.taking.judge(Case(*self.schedules.foresee(charter))):
            if not isinstance(verdict, str):
                return self.schedules.confirm(proposal_id, catch_up=catch_up, allow_write=True, rule_id=verdict[0].id)
            reasons.append(verdict)
        return " ".join(dict.fromkeys(reasons))

    def _report(self, rule: Rule, what: str) -> Rule:
        text = f"{rule.label} was {what}. {rule.in_words()}"
        self.taking.signals.report(Activity(f"auto:{what}", text, rule.workspace_id, {"ruleId": rule.id}))
        return rule
