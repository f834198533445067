"""Rules that lift lasting decisions and constraints out of a conversation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Lifted:
    kind: Literal["decision", "constraint"]
    text: str
    accepted: bool = False


def lift(prompt: str, previous_answer: str | None) -> list[Lifted]:
    rules = re.findall(r"(?im)(?:^|(?<=\. ))(?:always|never|from now on|we decided)\b[^\n?]{5,380}$", prompt[:8000])
    return [Lifted("decision" if "decided" in rule else "constraint", rule) for rule in rules]


def reversed_by(new: Lifted, earlier: Sequence[str]) -> list[int]:
    dropped = re.search(r"instead of (\w+)", new.text.lower())
    return [index for index, text in enumerate(earlier) if dropped and dropped[1] in text.lower() and text != new.text]


def restates(text: str, earlier: str) -> bool:
    return text.lower().split() == earlier.lower().split()


def importance(answer: str) -> Literal["normal", "high", "critical"]:
    return "high" if "root cause" in answer.lower() else "normal"
