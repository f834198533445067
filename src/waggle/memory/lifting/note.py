"""What the rules give back."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["decision", "constraint"]

LONGEST_NOTE = 400
# In an accepted note, what follows this is the question that the choice answered and no part of the choice.
SUBJECT_MARK = " (on: "


@dataclass(frozen=True)
class Lifted:
    kind: Kind
    text: str
    accepted: bool = False
    """Whether the words are the agent's, which the user agreed to."""
    revises: bool = False
    """Whether the user signalled a change of mind."""
    retracted: str = ""
    """The last exchange, when the user took it back without saying what it was: "scratch that"."""
    faulted: tuple[str, ...] = ()
    """What the user found fault with in the same breath, which may be the choice that this one replaces."""
