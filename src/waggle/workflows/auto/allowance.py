"""Holds the ticks of schedules to the switch, and to the caps of the rules that they fall within."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from waggle.errors import Conflict
from waggle.routing.classify import classify
from waggle.runs.lifecycle import Run
from waggle.workflows.auto.book import Rulebook
from waggle.workflows.auto.rule import Rule
from waggle.workflows.auto.switch import Switch
from waggle.workflows.charter import Order


def falls_within(order: Order, rule: Rule) -> bool:
    grant, request = rule.grant(order.executor_id), order.request
    return (
        request.workspace_id == rule.workspace_id
        and grant is not None
        and grant.billing == order.pledge.billing
        and rule.allows(request.access)
        and classify(request.prompt).category in rule.categories
    )


@dataclass(frozen=True)
class Allowance:
    book: Rulebook
    switch: Switch

    def rules_for(self, orders: Sequence[Order], rule_id: str | None) -> list[Rule | None]:
        """The rule that each step would count against, if any. Raises unless there is room for them all.

        `rule_id` is that of the rule which let the schedule be added, if no person confirmed it.
        """
        self.switch.check()
        rules = [rule for rule in self.book.of(None) if rule_id in (None, rule.id)]
        if rule_id and not rules:
            raise Conflict(f"It was added under rule {rule_id[:8]}, which is gone; remove it and add it again.")
        taken, chosen = Counter[str](), list[Rule | None]()

        def room(rule: Rule) -> int:
            return rule.daily_cap - self.book.used_today(rule) - taken[rule.id]

        for order in orders:
            rule = max((each for each in rules if rule_id or falls_within(order, each)), key=room, default=None)
            if rule:
                taken[rule.id] += 1
                self.book.check_room(rule, taken[rule.id])
            chosen.append(rule)
        return chosen

    def claim(self, rule: Rule | None, run: Run) -> None:
        """In the transaction that records a step's run."""
        self.switch.check()
        if rule:
            self.book.claim(rule, run)
