"""Estimates how often an executor's work is good, from the labels of its runs. Pure."""

from collections.abc import Sequence
from math import hypot, sqrt

from waggle.routing.rules import Rules
from waggle.wire import Model

WINDOW = 200
"""How many of the newest labels are read, so that a long history costs no time."""
HALF_LIFE_LABELS = 50
HALF_LIFE_DAYS = 180


class Tally(Model):
    """All that routing knows of the past of one executor in one category."""

    labels: int = 0
    good: int = 0
    weight: float = 0
    good_weight: float = 0


class Estimate(Model):
    labels: int
    good: int
    rate: float
    """The share of good results, with recent ones weighing more."""
    low: float
    high: float

    def beats(self, other: Estimate, rules: Rules) -> bool:
        """Whether the lead is more than chance explains, by Newcombe's interval for a difference of two shares."""
        return self.rate - other.rate > rules.clear_lead * hypot(self.rate - self.low, other.high - other.rate)

    def nearest(self, prior: float) -> float:
        """The least change of mind that the labels allow."""
        return min(max(prior, self.low), self.high)


def tally(labels: Sequence[tuple[float, bool]]) -> Tally:
    """`labels` are the age in days of each run and whether it was good, newest first.

    A label fades as newer ones arrive, which follows a tool that changes. It also fades with time, so that an executor
    which lost the work, and gets no newer ones, is not held to an old record for ever.
    """
    labels = labels[:WINDOW]
    weights = [0.5 ** max(newer / HALF_LIFE_LABELS, age / HALF_LIFE_DAYS) for newer, (age, _) in enumerate(labels)]
    good = [weight for weight, (_, is_good) in zip(weights, labels, strict=True) if is_good]
    return Tally(labels=len(labels), good=len(good), weight=sum(weights), good_weight=sum(good))


def estimate(tally: Tally, rules: Rules) -> Estimate | None:
    """Wilson's score interval, in which a faded label counts as a fraction of one."""
    if not tally.weight:
        return None
    rate, doubt = tally.good_weight / tally.weight, rules.z**2 / tally.weight
    centre, reach = rate + doubt / 2, sqrt(doubt * rate * (1 - rate) + doubt**2 / 4)
    low, high = (round(abs(end) / (1 + doubt), 4) for end in (centre - reach, centre + reach))
    return Estimate(labels=tally.labels, good=tally.good, rate=round(rate, 4), low=low, high=high)
