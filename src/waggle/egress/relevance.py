"""Whether a frame is worth an agent's attention. A brief with nothing in it is better than a padded one.

`benchmarks/context.py` measures the result.
"""

import math
from collections.abc import Hashable, Iterable

from waggle.memory.duplicates import standing
from waggle.memory.frames import Frame, searchable_text
from waggle.memory.search import MAX_QUERY_CHARS, MAX_TERMS, Hit
from waggle.memory.terms import STOP_WORDS, specific_terms

MAX_FROM_REPOSITORY = 3
MIN_EVIDENCE, OVERLAP_WEIGHT = 0.6, 1.1
MIN_OVERLAP = 0.24
"""For a frame whose similarity is not known."""
MAX_NOTE_WORDS = 16
"""A note that is longer than this is not taken to be about more things."""
FEW_FRAMES = 25
"""A task that names one thing is briefed with the notes on it, unless more frames than this name it too."""


def worth_sending(task: str, hits: Iterable[Hit]) -> list[Frame]:
    """The relevant frames, each text once. Notes come first: an agent can read the repository for itself."""
    asked = _asked(task)
    frames = _distinct(hit.frame for hit in hits if _suits_a_brief(hit, asked))
    notes = [frame for frame in frames if frame.origin != "repository"]
    return notes + [frame for frame in frames if frame.origin == "repository"][:MAX_FROM_REPOSITORY]


def worth_interrupting(prompt: str, hits: Iterable[Hit]) -> list[Frame]:
    """The notes to add to a prompt. Nobody looks these over first, and a session has many prompts."""
    asked = _asked(prompt)
    return _distinct(hit.frame for hit in hits if asked and _strength(hit, asked) >= 1)


def _asked(text: str) -> list[str]:
    return specific_terms(text[:MAX_QUERY_CHARS])[:MAX_TERMS]


def _suits_a_brief(hit: Hit, asked: list[str]) -> bool:
    if hit.frame.origin == "repository":
        return _strength(hit, asked) >= 1
    if len(asked) == 1 and 0 < hit.shared.get(asked[0], 0) <= FEW_FRAMES:
        return True
    # A rule that is left out gets broken.
    return _strength(hit, asked) >= (0.65 if hit.frame.kind == "constraint" else 0.75)


def _strength(hit: Hit, asked: list[str]) -> float:
    """1 is enough to interrupt with."""
    if len(asked) > 1 and hit.shared.keys() >= set(asked):
        return math.inf
    if hit.similarity is None:
        return _overlap(hit, asked) / MIN_OVERLAP
    return (hit.similarity + OVERLAP_WEIGHT * _overlap(hit, asked)) / MIN_EVIDENCE


def _overlap(hit: Hit, asked: list[str]) -> float:
    """The cosine of the two sets of words, in which a word counts for less the more frames have it.

    So the bar rises with the size of the workspace, as the odds of a coincidence do.
    """
    rarity = sum(1 / (1 + math.log(hit.shared[term])) for term in asked if term in hit.shared)
    words = searchable_text(hit.frame.title, hit.frame.content).lower().split(maxsplit=4 * MAX_NOTE_WORDS)
    said = max(sum(word not in STOP_WORDS for word in words), len(hit.shared))
    return rarity and rarity / math.sqrt(len(asked) * min(said, MAX_NOTE_WORDS))


def _distinct(frames: Iterable[Frame]) -> list[Frame]:
    distinct: dict[Hashable, Frame] = {}
    for frame in frames:
        distinct.setdefault((frame.content, standing(frame)), frame)
    return list(distinct.values())
