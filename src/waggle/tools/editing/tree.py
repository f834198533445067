"""Where in a text each value lies."""

from dataclasses import dataclass, field

Keys = tuple[str | int, ...]
"""The way down to a value: names in tables and positions in lists."""


@dataclass
class Node:
    start: int
    end: int
    members: list[Member] = field(default_factory=list)
    bracketed: bool = False

    def member(self, key: str | int) -> Member:
        """Of two with one name the last counts, as it does for the parsers."""
        return {member.key: member for member in self.members}[key]

    def at(self, keys: Keys) -> Node:
        return self.member(keys[0]).value.at(keys[1:]) if keys else self


@dataclass
class Member:
    key: str | int
    start: int
    value: Node
