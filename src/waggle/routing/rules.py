"""Every number that a decision depends on. A decision keeps a copy, so changing one here leaves the past as it was."""

from typing import Literal

from waggle.wire import Model

Limit = Literal["unknown", "available", "observed_exhausted"]


class Parts(Model):
    """Each from 0 to 1."""

    task_fit: float
    preference: float
    reliability: float
    quota: float
    latency: float


class Rules(Model):
    weights: Parts
    tie_margin: float
    reliability_prior: float
    min_labels: int
    """With fewer for an executor and a category, the prior stands."""
    z: float
    """The reach of an interval, in standard deviations."""
    clear_lead: float
    """How many times the joint reach of two intervals a lead must be, to count as more than chance."""
    headroom: dict[Limit, float]
    slow_start_s: float

    def total(self, parts: Parts) -> float:
        return round(sum(float(part * getattr(self.weights, name)) for name, part in parts), 4)


RULES = Rules(
    weights=Parts(task_fit=0.50, preference=0.20, reliability=0.15, quota=0.10, latency=0.05),
    tie_margin=0.03,
    reliability_prior=0.5,
    min_labels=30,
    z=1.645,  # 90%
    clear_lead=1.2,  # about 95%
    headroom={"available": 0.6, "unknown": 0.5, "observed_exhausted": 0.1},
    slow_start_s=20,
)
