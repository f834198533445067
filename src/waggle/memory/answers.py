"""Judges which frames, if any, answer a question.

Search proposes candidates, and each is then read against the question. `benchmarks/answers.py` measures the result.
"""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from waggle.memory.embedder import Floats, unit
from waggle.memory.frames import Frame, searchable_text
from waggle.memory.meanings import Meanings
from waggle.memory.passages import prose
from waggle.memory.question import Question
from waggle.memory.search import Hit, Search
from waggle.memory.terms import query_terms

MAX_QUOTES = 3
READ = 60
MIN_EVIDENCE = 0.375
MIN_OVERLAP = 0.65
EVERY_WORD, STRANGER = 0.11, 0.18
"""Evidence gained by having every word of the question, and lost when it names something unheard of."""
FULL_CHARS = 240
FRAGMENT_HANDICAP, HISTORY_HANDICAP = 0.15, 0.1
MARGIN = 0.1
"""A quote that ranks further than this behind the best is left out."""
SAME_TEXT = 0.8

_HISTORY = re.compile(r"commit |(.*/)?(change(s|logs?)|history|news|release.?notes)\b", re.IGNORECASE)


class _Reading(NamedTuple):
    frame: Frame
    relevance: float
    convincing: bool


def answers(search: Search, meanings: Meanings, workspace_id: str, question: Question) -> list[Frame]:
    """The frames to quote, the best first. With no model, words alone decide."""
    hits = search.find(workspace_id, question.text, READ)
    names_a_stranger = bool(search.unknown(workspace_id, question.names))
    if (asked := meanings.tokens(question.text)) is not None:
        readings = list(_by_meaning(meanings, asked, hits, names_a_stranger))
    else:
        readings = [] if names_a_stranger else _by_words(hits)
    best = _best(readings, question)
    return [reading.frame for reading in best] if any(reading.convincing for reading in best) else []


def _by_meaning(meanings: Meanings, asked: Floats, hits: list[Hit], names_a_stranger: bool) -> Iterator[_Reading]:
    """A token of the question is aligned as well as its cosine with the token of the frame that is most like it.

    One vector for a whole passage tells its topic. The weakest alignments tell whether all that was asked is there.
    """
    for hit in hits:
        if (said := meanings.tokens(prose(searchable_text(hit.frame.title, hit.frame.content)))) is None:
            continue
        alignments = np.sort((unit(asked) @ unit(said).T).max(axis=1))
        mean, weakest = float(alignments.mean()), float(alignments[: len(alignments) // 3 or 1].mean())
        similarity = mean if hit.similarity is None else hit.similarity
        relevance = 0.5 * mean + 0.35 * similarity + 0.15 * hit.coverage
        evidence = 0.45 * mean + 0.55 * weakest + EVERY_WORD * (hit.coverage > 0.99) - STRANGER * names_a_stranger
        yield _Reading(hit.frame, relevance, evidence >= MIN_EVIDENCE)


def _by_words(hits: list[Hit]) -> list[_Reading]:
    best = max((hit.score for hit in hits), default=1)
    # Half of a two-word question is a coincidence; half of an eight-word one is not.
    return [
        _Reading(hit.frame, hit.score / best / 3, hit.coverage * math.sqrt(len(hit.shared)) >= MIN_OVERLAP)
        for hit in hits
    ]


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
