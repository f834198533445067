"""Judges which frames, if any, answer a question.

Search proposes candidates, and each is then read against the question. `benchmarks/answers.py` measures the result.
"""

import math
import re
from typing import NamedTuple

from waggle.memory.embedder import Embedder, unit
from waggle.memory.frames import Frame, searchable_text
from waggle.memory.passages import prose
from waggle.memory.question import Question
from waggle.memory.search import Hit, Search
from waggle.memory.terms import query_terms

MAX_QUOTES = 3
SEARCHED, READ = 400, 60
MIN_ALIGNMENT = 0.47
MIN_OVERLAP = 0.65
WORD_EVIDENCE = 0.12
"""Alignment gained by having every word of the question, or lost when it names something unheard of."""
FULL_CHARS = 240
FRAGMENT_HANDICAP, HISTORY_HANDICAP = 0.15, 0.1
MARGIN = 0.08
"""A quote that ranks further than this behind the best is left out."""
SAME_TEXT = 0.8

_HISTORY = re.compile(r"commit |(.*/)?(change(s|logs?)|history|news|release.?notes)\b", re.IGNORECASE)


class _Reading(NamedTuple):
    frame: Frame
    relevance: float
    convincing: bool


def answers(search: Search, embedder: Embedder | None, workspace_id: str, question: Question) -> list[Frame]:
    """The frames to quote, the best first. With no embedder, words alone decide."""
    hits = search.find(workspace_id, question.text, SEARCHED)
    # One-line commits match a question easily and say little; there can be enough of them to crowd out the docs.
    hits = sorted(hits, key=lambda hit: hit.score * (1 - 0.4 * _shortness(hit.frame)), reverse=True)[:READ]
    names_a_stranger = bool(search.unknown(workspace_id, question.names))
    if embedder:
        readings = _by_meaning(embedder, question, hits, names_a_stranger)
    else:
        readings = [] if names_a_stranger else _by_words(hits)
    best = _best(readings, question)
    return [reading.frame for reading in best] if any(reading.convincing for reading in best) else []


def _by_meaning(embedder: Embedder, question: Question, hits: list[Hit], names_a_stranger: bool) -> list[_Reading]:
    """Alignment is the mean cosine of each token of the question with the token of the frame that is most like it.

    One vector for a whole passage tells its topic. This tells whether it has a counterpart for all that was asked.
    """
    asked = unit(embedder.tokens(question.text))
    readings = []
    for hit in hits:
        said = unit(embedder.tokens(prose(searchable_text(hit.frame.title, hit.frame.content))))
        alignment = float((asked @ said.T).max(axis=1).mean())
        evidence = WORD_EVIDENCE * ((hit.coverage > 0.99) - names_a_stranger)
        readings.append(_Reading(hit.frame, alignment, alignment + evidence >= MIN_ALIGNMENT))
    return readings


def _by_words(hits: list[Hit]) -> list[_Reading]:
    # Half of a two-word question is a coincidence; half of an eight-word one is not.
    return [_Reading(hit.frame, hit.score, hit.coverage * math.sqrt(hit.shared_words) >= MIN_OVERLAP) for hit in hits]


def _best(readings: list[_Reading], question: Question) -> list[_Reading]:
    def rank(reading: _Reading) -> float:
        return reading.relevance - _handicap(reading.frame, question)

    best: list[_Reading] = []
    for reading in sorted(readings, key=rank, reverse=True):
        if len(best) == MAX_QUOTES or (best and rank(reading) < rank(best[0]) - MARGIN):
            break
        if not any(_repeats(reading.frame, chosen.frame) for chosen in best):
            best.append(reading)
    return best


def _handicap(frame: Frame, question: Question) -> float:
    """Docs say how things are. Commits and changelogs say how they came to be, which is less often the question."""
    is_history = frame.origin == "repository" and _HISTORY.match(frame.source)
    return FRAGMENT_HANDICAP * _shortness(frame) + (
        HISTORY_HANDICAP if is_history and not question.about_the_past else 0
    )


def _shortness(frame: Frame) -> float:
    """From 0 to 1. A note is never too short: it was written to stand alone."""
    return max(0, 1 - len(frame.content) / FULL_CHARS) if frame.origin == "repository" else 0


def _repeats(frame: Frame, earlier: Frame) -> bool:
    terms, known = (set(query_terms(prose(each.content))) for each in (frame, earlier))
    return len(terms & known) >= SAME_TEXT * len(terms | known)
