"""A proposal as people see it: who would take the task, who pays, and exactly what would be sent."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal

from waggle.dispatch.plan import Plan, Terms
from waggle.dispatch.request import Request
from waggle.egress.gate import Withheld
from waggle.egress.message import Instructions
from waggle.executor import Access, AuthClass, Category, Mode
from waggle.memory.frames import Frame, Kind, Sensitivity
from waggle.routing.costs import calls_no_provider, cost_line
from waggle.routing.router import Decision, Rejection, Verdict
from waggle.routing.scoring import Score
from waggle.runs.worktrees import Site
from waggle.scan.injection import find_injection
from waggle.scan.pii import mask_pii
from waggle.scan.secrets import MARK
from waggle.wire import Model, one_line, sha256


class Item(Model):
    frame_id: str
    date: str
    source: str
    kind: Kind
    sensitivity: Sensitivity
    title: str | None
    preview: str


class Egress(Model):
    destination: str | None = None
    items: list[Item] = []
    handoff: list[Item] = []
    withheld: list[Withheld] = []
    instructions: list[Instructions] = []
    attachment_bytes: int = 0


class Disclosure(Model):
    egress: Egress = Egress()
    brief: str = ""
    brief_hash: str = sha256("")
    auth_class: AuthClass = "unknown"
    billing_route: str = ""
    cost_line: str = "Nothing will run."
    cost_confidence: Literal["exact", "unknown"] = "unknown"
    tool_version: str | None = None
    model: str | None = None
    resumes_session: bool = False
    switched_off: Sequence[str] = ()
    notices: Sequence[str] = ()


class Alternative(Disclosure):
    id: str
    name: str


class Proposal(Disclosure):
    route_decision_id: str
    workspace_id: str
    task: str
    asked_by: str
    checkout: Path
    category: Category
    access: Access
    site: Site | None
    """Where it would write."""
    verify: str | None
    retries: int
    continues: str | None
    selected: Verdict | None
    needs_choice: bool
    alternatives: list[Alternative]
    rejected: list[Rejection]
    scores: list[Score]
    expires_at: datetime

    def without_memories(self) -> Proposal:
        """For an agent, which is not the destination that the frames were cleared for, nor to know of past runs."""
        blank = {name: getattr(Disclosure(), name) for name in ("egress", "brief", "brief_hash")}
        told = Decision.model_validate(dict(self)).without_evidence()
        others = {each.id: each.model_copy(update=blank) for each in self.alternatives}
        alternatives = [others[score.id] for score in told.scores if score.id in others]
        advice = {"selected": told.selected, "scores": told.scores, "alternatives": alternatives}
        return self.model_copy(update=blank | advice)


def present(plan: Plan, request: Request, executor_id: str | None = None, removed: Sequence[str] = ()) -> Proposal:
    """The proposal as it stands once the user has picked `executor_id` and removed some frames."""
    selected = plan.decision.selected
    chosen = plan.choose(executor_id, removed) if executor_id or selected else None
    if chosen and (selected is None or selected.id != chosen.id):
        selected = Verdict(id=chosen.id, name=chosen.name, reason="You chose it.")
    notices = _notices(request)
    return Proposal(
        **dict(_disclose(plan, request, chosen, notices) if chosen else Disclosure()),
        route_decision_id=plan.id,
        workspace_id=plan.workspace_id,
        task=request.prompt,
        asked_by=plan.asked_by,
        checkout=plan.checkout,
        site=plan.site if plan.task.access != "read-only" else None,
        verify=plan.conditions.verify,
        retries=plan.conditions.retries,
        continues=request.continues,
        category=plan.task.category,
        access=plan.task.access,
        selected=selected,
        needs_choice=plan.decision.needs_choice and not executor_id,
        alternatives=[
            Alternative(id=terms.id, name=terms.name, **dict(_disclose(plan, request, terms.without(removed), notices)))
            for terms in plan.terms
            if not chosen or terms.id != chosen.id
        ],
        rejected=plan.decision.rejected,
        scores=plan.decision.scores,
        expires_at=plan.expires_at,
    )


def _disclose(plan: Plan, request: Request, terms: Terms, notices: list[str]) -> Disclosure:
    readiness, brief = terms.readiness, terms.brief(plan.assignment)
    mode = readiness.modes.get(plan.task.access, Mode())
    return Disclosure(
        egress=Egress(
            destination=readiness.destination,
            items=list(map(as_item, terms.frames)),
            handoff=list(map(as_item, terms.handoff)),
            withheld=terms.withheld,
            instructions=terms.instructions,
            attachment_bytes=len((terms.attachment(request) or "").encode()),
        ),
        brief=brief,
        brief_hash=sha256(brief),
        auth_class=readiness.auth_class,
        cost_line=cost_line(readiness),
        cost_confidence="exact" if calls_no_provider(readiness) else "unknown",
        tool_version=readiness.version,
        model=(request.model or readiness.model) if terms.briefed else None,
        billing_route=readiness.billing_route,
        resumes_session=bool(terms.session_id),
        switched_off=[*mode.switched_off, *readiness.switched_off],
        notices=[*readiness.notices, *mode.notices, *notices],
    )


def as_item(frame: Frame) -> Item:
    return Item(
        frame_id=frame.id,
        date=frame.created_at.date().isoformat(),
        source=frame.source,
        kind=frame.kind,
        sensitivity=frame.sensitivity,
        title=frame.title,
        preview=one_line(frame.content, 240),
    )


def _notices(request: Request) -> list[str]:
    texts = {"task": request.prompt, "attachment": request.attachment or ""}
    notices = [f"Secrets in the {name} were replaced with {MARK}." for name, text in texts.items() if MARK in text]
    if request.attachment and (injection := find_injection(request.attachment)):
        notices.append(f"The attachment may hold a prompt injection: it {injection}.")
    if request.attachment and mask_pii(request.attachment) != request.attachment:
        notices.append("The attachment holds personal data, such as an email address, and is sent as it is.")
    return notices
