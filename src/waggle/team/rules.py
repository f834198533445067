"""A team's policy: who may send what, where. Every rule that applies can only take away."""

from collections.abc import Iterable
from typing import Any

from pydantic import Field, ValidationError

from waggle.config import Table
from waggle.egress.policy import Destination, TeamLimits
from waggle.team.protocol import Handle, Label, Role


class Rule(Table):
    members: tuple[Handle, ...] | None = None
    roles: tuple[Role, ...] | None = None
    repositories: tuple[Label, ...] | None = None
    deny: tuple[Destination, ...] = ()
    only: tuple[Destination, ...] | None = None
    confidential: tuple[Destination, ...] | None = None
    personal: bool = True
    excerpts: bool = True

    def applies(self, member: str, role: Role, repository: str) -> bool:
        named = ((self.members, member), (self.roles, role), (self.repositories, repository))
        return all(names is None or name in names for names, name in named)


class TeamPolicy(Table):
    rules: tuple[Rule, ...] = Field(default=(), max_length=1000)


def limits_for(policy: dict[str, Any], member: str, role: Role, repository: str) -> TeamLimits:
    try:
        rules = [rule for rule in TeamPolicy.model_validate(policy).rules if rule.applies(member, role, repository)]
    except ValidationError:
        return TeamLimits(readable=False)
    return TeamLimits(
        denied=tuple(sorted({name for rule in rules for name in rule.deny})),
        only=_common(rule.only for rule in rules),
        confidential=_common(rule.confidential for rule in rules),
        personal=all(rule.personal for rule in rules),
        excerpts=all(rule.excerpts for rule in rules),
    )


def _common(lists: Iterable[tuple[str, ...] | None]) -> tuple[str, ...] | None:
    given = [set(names) for names in lists if names is not None]
    return tuple(sorted(set.intersection(*given))) if given else None
