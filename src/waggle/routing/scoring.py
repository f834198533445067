"""Scores the executors that passed the gates. Pure.

Verified results act in two places. An executor's own results set its reliability. That part is too light to close the
gap between two declared fits, so where one executor's results clearly beat another's they also correct the fits, which
were only ever a guess at those results.
"""

from collections.abc import Mapping, Sequence

from waggle.routing.costs import calls_no_provider
from waggle.routing.gates import Candidate, Task
from waggle.routing.learning import Estimate, estimate
from waggle.routing.rules import Parts, Rules
from waggle.wire import Model


class TrackRecord(Estimate):
    """One executor's verified results in the task's category."""

    counts: bool
    """False while it has too few labels to move the score."""
    beaten: list[str]
    """The executors whose results are clearly worse."""
    declared_fit: float
    summary: str


class Score(Model):
    id: str
    total: float
    parts: Parts
    track_record: TrackRecord | None = None

    @property
    def learned(self) -> TrackRecord | None:
        return self.track_record if self.track_record and self.track_record.counts else None

    @property
    def beaten(self) -> list[str]:
        return self.track_record.beaten if self.track_record else []

    def unlearned(self, rules: Rules) -> Score:
        """As it would be with no history."""
        if not self.track_record:
            return self
        priors = {"task_fit": self.track_record.declared_fit, "reliability": rules.reliability_prior}
        parts = self.parts.model_copy(update=priors)
        return Score(id=self.id, total=rules.total(parts), parts=parts)


def score(task: Task, eligible: Sequence[Candidate], rules: Rules) -> list[Score]:
    """In the order of `eligible`."""
    records = _track_records(task, eligible, rules)
    learned = {name: record for name, record in records.items() if record.counts}
    fits = _corrected_fits(learned)
    scores = []
    for candidate in eligible:
        profile, record = candidate.profile, learned.get(candidate.profile.id)
        parts = Parts(
            task_fit=fits.get(profile.id, profile.fit.get(task.category, 0)),
            preference=float(profile.id == (task.asked_for or task.preferred)),
            reliability=record.nearest(rules.reliability_prior) if record else rules.reliability_prior,
            quota=1 if calls_no_provider(candidate.readiness) else rules.headroom[candidate.observation.limit],
            latency=round(max(0, 1 - profile.startup_s / rules.slow_start_s), 3),
        )
        scores.append(Score(id=profile.id, total=rules.total(parts), parts=parts, track_record=records.get(profile.id)))
    return scores


def _track_records(task: Task, eligible: Sequence[Candidate], rules: Rules) -> dict[str, TrackRecord]:
    # Quoting memory well says that the answer was there, and nothing about the next question.
    workers = [each for each in eligible if not each.profile.questions_only]
    known = [(each.profile, found) for each in workers if (found := estimate(each.tally, rules))]
    counted = {profile.id: found for profile, found in known if found.labels >= rules.min_labels}
    return {
        profile.id: TrackRecord(
            **dict(found),
            counts=profile.id in counted,
            beaten=[name for name, other in counted.items() if profile.id in counted and found.beats(other, rules)],
            declared_fit=profile.fit.get(task.category, 0),
            summary=_summary(found, rules),
        )
        for profile, found in known
    }


def _summary(found: Estimate, rules: Rules) -> str:
    seen = f"{found.good} of {found.labels} good"
    if found.labels < rules.min_labels:
        return f"{seen}, too few to count until {rules.min_labels}"
    return f"{seen}, likely {100 * found.low:.0f}–{found.high:.0%} now"


def _corrected_fits(learned: Mapping[str, TrackRecord]) -> dict[str, float]:
    """A winner fits as well as any that it beats. A loser fits less well than the winner, in proportion."""
    raised = {
        name: max(learned[each].declared_fit for each in (name, *record.beaten)) for name, record in learned.items()
    }
    fits = dict(raised)
    for name, winner in learned.items():
        for loser in winner.beaten:
            fits[loser] = min(fits[loser], round(raised[name] * learned[loser].rate / winner.rate, 3))
    return fits
