"""Whether a task lies within a rule. Pure. No reason quotes the task, since agents may read it in the feed."""

from dataclasses import dataclass

from waggle.config import Config
from waggle.dispatch.plan import Plan, Terms
from waggle.dispatch.proposals import billing
from waggle.dispatch.request import Request
from waggle.dispatch.setting import METERED
from waggle.egress.gate import Audience, too_sensitive
from waggle.memory.frames import Sensitivity
from waggle.scan.injection import find_injection
from waggle.wire import one_line, sha256
from waggle.workflows.auto.rule import Rule


@dataclass(frozen=True)
class Case:
    """A planned task, with what is known of where it came from."""

    plan: Plan
    request: Request
    delegated: bool = False
    at_terminal: bool = False
    """A person is there to be asked if no rule takes it."""
    depth: int = 1
    """One more than that of the automatic run which may have asked for it."""
    sensitivity: Sensitivity = "normal"
    """The strictest of what its author was sent, from which it may derive."""
    unknown_executor: str | None = None

    @property
    def task_hash(self) -> str:
        """The same for tasks that differ only in case and spacing."""
        return sha256("\0".join(" ".join(text.casefold().split()) for text in self.texts.values()))

    @property
    def texts(self) -> dict[str, str]:
        request = self.request
        return {
            "task": request.prompt,
            "attachment": request.attachment or "",
            "acceptance text": request.acceptance or "",
        }


def needs_a_person(case: Case, config: Config) -> str | None:
    """Why no rule may take it, whatever the rule says."""
    request, site = case.request, case.plan.site
    if case.unknown_executor:
        return f"It asks for {one_line(case.unknown_executor, 60)!r}, which is not an executor."
    extras = {
        "brings its own verifier": request.verify,
        "names its own model": request.model,
        "asks for retries": request.retries,
        "asks for more time than a run has": (request.timeout_seconds or 0) > config.runs.timeout_seconds,
        "asks for more turns than a run has": (request.max_turns or 0) > config.agents.max_turns,
        "goes on with earlier work": request.continues or request.continues_session,
        "would write straight into a folder outside git": site and site.path == site.checkout,
    }
    if extra := next(filter(extras.get, extras), None):
        return f"It {extra}, which no rule covers."
    for name, text in case.texts.items():
        if injection := find_injection(text):
            return f"The {name} may hold a prompt injection: it {injection}."
    return None


def applies(rule: Rule, case: Case) -> bool:
    """Where the category is only a guess, the task may be of any."""
    task = case.plan.task
    return rule.takes_any_category or (task.confident and task.category in rule.categories)


def why_none_applies(case: Case) -> str:
    task = case.plan.task
    if task.confident:
        return f"Its category is {task.category}, which no rule here names."
    return "Its category is not clear from the wording; start it with a verb such as review, fix or summarize."


def choose(rule: Rule, case: Case) -> Terms | str:
    """The executor on which a rule that applies would run the task, or why it would not.

    That is the one that was asked for, or else the best-scoring of those that the rule names.
    """
    plan, asked_for = case.plan, case.plan.task.asked_for
    if case.delegated and not rule.delegations:
        return f"{rule.label} takes no tasks from agents or scripts."
    if not rule.allows(plan.task.access):
        return f"{rule.label} does not allow writing."
    if asked_for and not rule.grant(asked_for):
        return f"It asks for {asked_for}, which {rule.label.lower()} does not name."
    if case.depth > rule.max_depth:
        return (
            f"It may be part of a loop: it came during an automatic run at depth {case.depth - 1},"
            f" and {rule.label.lower()} goes no deeper than {rule.max_depth}."
        )
    wanted = {asked_for} if asked_for else {each.id for each in rule.executors}
    reasons = [verdict.reason for verdict in plan.decision.rejected if verdict.id in wanted]
    for terms in (each for each in plan.terms if each.id in wanted):
        if not (reason := _objection(rule, terms, case)):
            return terms
        reasons.append(reason)
    return " ".join(dict.fromkeys(reasons)) or f"The executors of {rule.label.lower()} no longer exist."


def _objection(rule: Rule, terms: Terms, case: Case) -> str | None:
    readiness, grant = terms.readiness, rule.grant(terms.id)
    if readiness.auth_class not in METERED:
        route = readiness.billing_route or "an unknown login"
        return f"{terms.name} would use {route}, and auto mode needs an API key or a local model."
    if not grant or billing(readiness) != grant.billing:
        return f"The billing route or destination of {terms.name} is not the one confirmed for {rule.label.lower()}."
    audience = Audience(case.plan.workspace_id, readiness.destination, case.plan.policy)
    if too_sensitive(case.sensitivity, audience):
        return f"It may derive from {case.sensitivity} text, which may not go to {readiness.destination}."
    return None
