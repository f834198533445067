"""How well frames match a query. Pure arithmetic on arrays; `benchmarks/recall.py` measures the result."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from waggle.memory.embedder import Floats
from waggle.memory.entries import Entries, Mask, Positions, Table, Trait, locate
from waggle.memory.periods import Period
from waggle.store import to_micros

K1, B = 1.0, 0.4
IMAGINED_FRAMES = 50
"""Counted into every workspace, so that in a nearly empty one no word seems common."""
KEYWORD_SHARE = 0.4
NEIGHBOUR_SHARE = 0.25
"""What a word counts for when a turn close by has it. In the question that a turn answers, it counts in full."""
SESSION_SHARE = 0.3
"""The part of a turn's score that is the score of the best turn of its session."""

# Each of these multiplies a score, so that none can make a match out of nothing.
REPOSITORY = 0.85
"""Someone chose to write a note; a repository's thousands of passages and commits were merely there."""
PINNED = 1.15
LABELLED = 1.2
IN_PERIOD = 1.6
NEWEST, NEWEST_TURN = 1.3, 1.03
"""Notes go out of date, where a turn is a record of its day. A frame with every word of the query gains as much."""
HALF_NEW_MICROS = 7 * 86400 * 10**6
FULL_CHARS, SHORTNESS_POWER = 300, 0.15
"""A short turn or commit matches easily and says little. A note is never too short."""


@dataclass(frozen=True)
class Word:
    """Where a word of the query is found."""

    term: str
    positions: Positions
    counts: Floats
    weight: float

    @classmethod
    def of(cls, term: str, seqs: Table, entries: Entries, allowed: Mask) -> Word:
        distinct, counts = np.unique(seqs, return_counts=True)
        positions = locate(entries.seq, distinct)
        ours = (positions >= 0) & allowed[positions]
        # FTS5's own BM25 would take its statistics from all workspaces.
        weight = math.log((np.count_nonzero(allowed) + IMAGINED_FRAMES) / (np.count_nonzero(ours) + 1))
        return cls(term, positions[ours], counts[ours].astype(np.float32), weight)

    def counts_at(self, positions: Positions) -> Floats:
        return _taken(self.counts, locate(self.positions, positions), 0)


@dataclass(frozen=True)
class Scores:
    total: Floats
    coverage: Floats
    words: Sequence[Word]
    has_word: Mask
    """A row for each word."""

    def shared(self, at: int) -> dict[str, int]:
        return {
            word.term: len(word.positions) for word, has in zip(self.words, self.has_word[:, at], strict=True) if has
        }


class Ranking:
    """A rough score for every frame picks a pool, and only the pool is scored with care."""

    def __init__(
        self, entries: Entries, allowed: Mask, words: Sequence[Word], label: int, period: Period | None
    ) -> None:
        self._entries, self._allowed, self._words = entries, allowed, words
        self._weights = np.array([word.weight for word in words], np.float32)
        chars = entries.chars
        self._saturation = K1 * (1 - B + B * chars / chars[allowed].mean())
        self._priors = _priors(entries, allowed, label, period)

    def pool(self, vector: Floats | None, size: int) -> Positions:
        """The `size` most promising frames and the turns around them, in order."""
        entries = self._entries
        if len(entries) <= size:
            return np.flatnonzero(self._allowed)
        bm25 = np.zeros(len(entries), np.float32)
        for word in self._words:
            bm25[word.positions] += word.weight * word.counts / (word.counts + self._saturation[word.positions])
        rough = _fused(bm25 / (bm25.max() or 1), entries.rough_similarities(vector)) * self._priors
        promising = np.flatnonzero(self._allowed & (rough > 0))
        if len(promising) > size:
            promising = promising[_highest(rough[promising], size)]
        if not entries.session[promising].any():
            return promising
        before, after = entries.beside(promising, -1), entries.beside(promising, 1)
        pool = np.unique(np.concatenate([promising, before, after, entries.beside(after, 1)]))
        return pool.compress((pool >= 0) & self._allowed[pool])

    def scores(self, pool: Positions, similarity: Floats) -> Scores:
        entries = self._entries
        counts = self._counts(pool)
        nearby: NDArray[np.floating] = 0 * counts
        meaning = similarity
        if in_sessions := entries.session[pool].any():
            before = entries.beside(pool, -1)
            around = [before, entries.beside(before, -1), entries.beside(pool, 1)]
            share_before = np.where(entries[before].have(Trait.ASKS), 1, NEIGHBOUR_SHARE)
            nearby = share_before * self._counts(before) + NEIGHBOUR_SHARE * sum(map(self._counts, around[1:]))
            previous, *others = (_taken(similarity, locate(pool, turns), similarity) for turns in around)
            meaning = np.average([similarity, previous, *others], axis=0, weights=[4, 2, 1, 1])
        bm25 = self._weights @ ((counts + nearby) / (counts + nearby + self._saturation[pool]))
        coverage = self._weights @ (counts > 0) / (self._weights.sum() or 1)
        total = _fused(bm25 / (bm25.max() or 1), meaning)
        if in_sessions:
            total = (1 - SESSION_SHARE) * total + SESSION_SHARE * _best_in_session(entries.session[pool], total)
        total = total * self._priors[pool] * np.where(coverage > 0.999, NEWEST, 1)
        return Scores(total, coverage, self._words, counts > 0)

    def _counts(self, positions: Positions) -> Floats:
        """A row for each word."""
        return np.array([word.counts_at(positions) for word in self._words], np.float32).reshape(-1, len(positions))


def _priors(entries: Entries, allowed: Mask, label: int, period: Period | None) -> Floats:
    times = entries.created_at
    # Age counts from the newest frame that is searched, not from today, so the past ranks as it did at the time.
    age = np.maximum(times[allowed].max() - times, 0).astype(np.float32) / HALF_NEW_MICROS
    newest = np.where(entries.have(Trait.EXCERPT), np.float32(NEWEST_TURN), np.float32(NEWEST))
    priors: Floats = 1 + (newest - 1) / (1 + age)
    fullness = np.minimum(entries.chars / FULL_CHARS, 1) ** np.float32(SHORTNESS_POWER)
    priors *= np.where(entries.have(Trait.EXCERPT | Trait.REPOSITORY), fullness, 1)
    priors[entries.have(Trait.REPOSITORY)] *= REPOSITORY
    priors[entries.have(Trait.PINNED)] *= PINNED
    if label:
        priors[entries.label == label] *= LABELLED
    if period:
        priors[(times >= to_micros(period[0])) & (times < to_micros(period[1]))] *= IN_PERIOD
    return priors


def _fused(keyword: Floats, similarity: Floats) -> Floats:
    # A frame that still waits for its vector is taken to mean what its words suggest.
    meaning = np.where(np.isnan(similarity), 0.6 * keyword, np.maximum(similarity, 0))
    fused: Floats = KEYWORD_SHARE * keyword + (1 - KEYWORD_SHARE) * meaning
    return fused


def _highest(scores: Floats, count: int) -> Mask:
    """Among equals, the last."""
    lowest = np.partition(scores, -count)[-count]
    chosen: Mask = scores > lowest
    chosen[np.flatnonzero(scores == lowest)[np.count_nonzero(chosen) - count :]] = True
    return chosen


def _best_in_session(sessions: Table, scores: Floats) -> Floats:
    _, groups = np.unique(sessions, return_inverse=True)
    best = np.zeros(len(scores), scores.dtype)
    np.maximum.at(best, groups, scores)
    return np.where(sessions == 0, scores, best[groups])


def _taken(values: Floats, places: Positions, otherwise: Floats | float) -> Floats:
    """The values at `places`, or `otherwise` where a place is -1 or its value unknown."""
    taken = np.append(values, np.float32(np.nan))[places]
    return np.where(np.isnan(taken), otherwise, taken)
