"""Who asks for a task that no person is confirming, and what they are told."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from waggle.dispatch.proposal import Proposal
from waggle.wire import Model, now


@dataclass(frozen=True)
class Delegator:
    """An agent or, with no tool and no destination, a script."""

    name: str
    tool: str | None = None
    destination: str | None = None
    asked_at: datetime = field(default_factory=now)
    unknown_executor: str | None = None
    """What it asked for, if that names no executor. Only a person may put another in its place."""


class Ruling(Model):
    """What auto mode made of a task. It is empty in a workspace that has no rule."""

    run_id: str | None = None
    rule_id: str | None = None
    reason: str | None = None
    """Why it waits."""


class RuledProposal(Proposal):
    auto: Ruling = Ruling()

    @classmethod
    def of(cls, proposal: Proposal, ruling: Ruling) -> Self:
        return cls(**dict(proposal) | {"auto": ruling})

    def in_words(self) -> str:
        """For whoever delegated it."""
        executor, ruling = self.selected.name if self.selected else "no executor yet", self.auto
        if ruling.run_id and ruling.rule_id:
            return (
                f"Run {ruling.run_id} ({executor}) has started under the user's rule {ruling.rule_id[:8]}."
                " Its result goes to the user and into the project's memory."
            )
        sentences = (
            f"Proposal {self.route_decision_id} ({executor}) is waiting.",
            ruling.reason,
            "Nothing runs until the user confirms it in their own terminal,"
            f" with `waggle proposals confirm {self.route_decision_id[:8]}`.",
        )
        return " ".join(filter(None, sentences))
