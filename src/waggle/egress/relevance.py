"""Whether a frame is worth an agent's attention. A brief with nothing in it is better than a padded one."""

from collections.abc import Iterable

from waggle.memory.frames import Frame
from waggle.memory.search import Hit

MAX_FROM_REPOSITORY = 3


def worth_sending(hits: Iterable[Hit]) -> list[Frame]:
    """The relevant frames, each text once. Notes come first: an agent can read the repository for itself."""
    distinct: dict[str, Frame] = {}
    for hit in filter(_is_relevant, hits):
        distinct.setdefault(hit.frame.content, hit.frame)
    notes = [frame for frame in distinct.values() if frame.origin != "repository"]
    return notes + [frame for frame in distinct.values() if frame.origin == "repository"][:MAX_FROM_REPOSITORY]


def worth_interrupting(hits: Iterable[Hit]) -> list[Frame]:
    """The notes to add to a prompt. Nobody looks these over first, and a session has many prompts."""
    return worth_sending(hit for hit in hits if hit.frame.origin != "repository")


def _is_relevant(hit: Hit) -> bool:
    bar = _bar(hit.frame)
    if hit.similarity is None:
        return hit.coverage >= 0.3 * bar or hit.shared_words >= 4 * bar
    return hit.similarity + 0.5 * hit.coverage >= 0.42 * bar


def _bar(frame: Frame) -> float:
    if frame.origin == "repository":
        return 1.4  # Among thousands of passages and commits, something always comes close.
    if frame.kind == "constraint":
        return 0.85  # A rule that is left out gets broken.
    return 1.0
