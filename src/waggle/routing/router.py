"""Chooses an executor: hard gates first, then a score whose every part is shown. Pure: no I/O and no clock."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Self

from waggle.routing.gates import Candidate, Task, rejections
from waggle.routing.rules import RULES, Rules
from waggle.routing.scoring import Score, score
from waggle.wire import Model

MAX_CITED = 3
UNTOLD = "Only the user can see the results behind this choice."


class Verdict(Model):
    id: str
    name: str
    reason: str


class Rejection(Verdict):
    installed: bool = True


class Decision(Model):
    selected: Verdict | None
    recommended_id: str | None = None
    """Whom it would have selected if no executor had been asked for."""
    needs_choice: bool
    """A tie or an unclear task: a person should be asked, and `selected` stands only if nobody is."""
    scores: list[Score]
    """The eligible executors, the selected one first."""
    rejected: list[Rejection]

    def without_evidence(self) -> Self:
        """For an agent: the advice, and no figure that comes from runs, which may be private or another workspace's."""
        selected, scores = self.selected, [each.unlearned(RULES) for each in self.scores]
        if any(each.learned for each in self.scores):
            selected = selected and selected.model_copy(update={"reason": UNTOLD})
            # By id first, or equal scores would keep the order that the evidence gave them.
            scores = _ranked(sorted(scores, key=lambda each: each.id), selected.id if selected else None)
        return self.model_copy(update={"selected": selected, "scores": scores})


def route(task: Task, candidates: Sequence[Candidate], now: datetime, rules: Rules = RULES) -> Decision:
    """The order of `candidates` is the fixed order that settles a tie."""
    names = {each.profile.id: each.profile.name for each in candidates}
    eligible, rejected = [], []
    for candidate in candidates:
        if reasons := rejections(candidate, task, now):
            profile, installed = candidate.profile, candidate.readiness.installed
            rejected.append(Rejection(id=profile.id, name=profile.name, reason=" ".join(reasons), installed=installed))
        else:
            eligible.append(candidate)
    if not eligible:
        return Decision(selected=None, needs_choice=False, scores=[], rejected=rejected)

    scores = score(task, eligible, rules)
    unasked = score(task.model_copy(update={"asked_for": None}), eligible, rules) if task.asked_for else scores
    leaders = _leaders(unasked, rules)
    default = _leaders([each.unlearned(rules) for each in unasked], rules)[0].id
    if task.asked_for:
        choice, reason, needs_choice = task.asked_for, "You asked for it.", False
    elif len(eligible) == 1:
        choice, reason, needs_choice = leaders[0].id, "It is the only executor that can take this task.", False
    else:
        choice, reason = leaders[0].id, _reason(task, leaders, default, names)
        needs_choice = len(leaders) > 1 or not (task.confident or choice == task.preferred)
    scores = _ranked(scores, choice)
    selected = Verdict(id=choice, name=names.get(choice, ""), reason=reason + _evidence(scores, default, names))
    return Decision(
        # When the executor that was asked for cannot run, no other takes its place unasked.
        selected=selected if scores[0].id == choice else None,
        recommended_id=leaders[0].id,
        needs_choice=needs_choice,
        scores=scores,
        rejected=rejected,
    )


def _leaders(scores: Sequence[Score], rules: Rules) -> list[Score]:
    """The best, and those that tie with it. Clearly better results settle a tie before the fixed order does."""
    best = max(each.total for each in scores)
    tied = [each for each in scores if best - each.total <= rules.tie_margin]
    beaten = {name for each in tied for name in each.beaten}
    return sorted((each for each in tied if each.id not in beaten), key=lambda each: not each.beaten)


def _reason(task: Task, leaders: Sequence[Score], default: str, names: Mapping[str, str]) -> str:
    """`default` is who would have led with no history."""
    (choice, *tied), work = leaders, f"{task.category} work"
    if tied:
        others = " and ".join(names[each.id] for each in tied)
        proven = choice.beaten and not tied[0].beaten
        edge = f"has done clearly better than {names[choice.beaten[0]]}" if proven else "comes first in the fixed order"
        return f"It ties with {others} for {work}, and {edge}."
    if choice.id == task.preferred:
        return f"You prefer it, and it suits {work}."
    if not task.confident:
        return f"It scores best if this is {work}, which is not clear from the wording."
    if choice.id != default:
        despite = ", which you prefer," if default == task.preferred else ""
        return f"Results put it ahead of {names[default]}{despite} for {work}."
    return f"It is the best fit for {work}."


def _evidence(ranked: Sequence[Score], default: str, names: Mapping[str, str]) -> str:
    by_interest = sorted(ranked, key=lambda each: each.id not in (ranked[0].id, default))
    cited = [f"{names[each.id]} {each.learned.summary}" for each in by_interest if each.learned][:MAX_CITED]
    return f" Verified results: {'; '.join(cited)}." if cited else ""


def _ranked(scores: Sequence[Score], first: str | None) -> list[Score]:
    return sorted(scores, key=lambda each: (each.id != first, -each.total))
