"""Chooses an executor: hard gates first, then a score whose every part is shown. Pure: no I/O and no clock."""

from collections.abc import Sequence
from datetime import datetime

from waggle.routing.costs import calls_no_provider
from waggle.routing.gates import Candidate, Task, rejections
from waggle.wire import Model

TIE_MARGIN = 0.03
RELIABILITY_PRIOR = 0.5
"""Only verified results may move reliability; an exit code says nothing about quality."""
SLOW_START_S = 20


class Parts(Model):
    """Each from 0 to 1."""

    task_fit: float
    preference: float
    reliability: float
    quota: float
    latency: float


WEIGHTS = Parts(task_fit=0.50, preference=0.20, reliability=0.15, quota=0.10, latency=0.05)


class Score(Model):
    id: str
    total: float
    parts: Parts


class Verdict(Model):
    id: str
    name: str
    reason: str


class Decision(Model):
    selected: Verdict | None
    needs_choice: bool
    """A tie or an unclear task: a person should be asked, and `selected` stands only if nobody is."""
    scores: list[Score]
    """The eligible executors, the selected one first."""
    rejected: list[Verdict]


def route(task: Task, candidates: Sequence[Candidate], now: datetime) -> Decision:
    """The order of `candidates` is the fixed order that settles a tie."""
    eligible, rejected = [], []
    for candidate in candidates:
        if reasons := rejections(candidate, task, now):
            rejected.append(_verdict(candidate, " ".join(reasons)))
        else:
            eligible.append(candidate)
    scores = {candidate.profile.id: _score(candidate, task) for candidate in eligible}
    choice, reason, needs_choice = _choose(task, eligible, scores)
    first = choice.profile.id if choice else None
    return Decision(
        selected=_verdict(choice, reason) if choice else None,
        needs_choice=needs_choice,
        scores=sorted(scores.values(), key=lambda score: (score.id != first, -score.total)),
        rejected=rejected,
    )


def _choose(task: Task, eligible: list[Candidate], scores: dict[str, Score]) -> tuple[Candidate | None, str, bool]:
    if task.asked_for or not eligible:
        # When the executor that was asked for cannot run, no other takes its place unasked.
        return next((each for each in eligible if each.profile.id == task.asked_for), None), "You asked for it.", False
    if len(eligible) == 1:
        return eligible[0], "It is the only executor that can take this task.", False
    best = max(score.total for score in scores.values())
    choice, *tied = [each for each in eligible if best - scores[each.profile.id].total <= TIE_MARGIN]
    if tied:
        others = " and ".join(each.profile.name for each in tied)
        return choice, f"It ties with {others} for {task.category} work, and comes first in the fixed order.", True
    if choice.profile.id == task.preferred:
        return choice, f"You prefer it, and it suits {task.category} work.", False
    if not task.confident:
        return choice, f"It scores best if this is {task.category} work, which is not clear from the wording.", True
    return choice, f"It is the best fit for {task.category} work.", False


def _score(candidate: Candidate, task: Task) -> Score:
    profile = candidate.profile
    parts = Parts(
        task_fit=profile.fit.get(task.category, 0),
        preference=float(profile.id == (task.asked_for or task.preferred)),
        reliability=RELIABILITY_PRIOR,
        quota=_headroom(candidate),
        latency=round(max(0, 1 - profile.startup_s / SLOW_START_S), 3),
    )
    total = sum(part * getattr(WEIGHTS, name) for name, part in parts)
    return Score(id=profile.id, total=round(total, 4), parts=parts)


def _headroom(candidate: Candidate) -> float:
    if calls_no_provider(candidate.readiness):
        return 1
    return {"available": 0.6, "unknown": 0.5, "observed_exhausted": 0.1}[candidate.observation.limit]


def _verdict(candidate: Candidate, reason: str) -> Verdict:
    return Verdict(id=candidate.profile.id, name=candidate.profile.name, reason=reason)
