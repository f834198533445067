"""Finds frames by their words (BM25) and their meaning (cosine), and fuses the two."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from waggle.memory.catalog import Catalog
from waggle.memory.embedder import Floats
from waggle.memory.frames import Frame
from waggle.memory.meanings import Meanings
from waggle.memory.shelf import Shelf
from waggle.memory.terms import query_terms
from waggle.store import Store, to_micros

MAX_QUERY_CHARS = 4000
MAX_TERMS = 48
K1, B = 1.2, 0.6
KEYWORD_SHARE = 0.4
MIN_SIMILARITY = 0.25
"""Below this, a frame that shares no word with the query is not a match."""
REPOSITORY_PRIOR = 0.85
"""Someone chose to write a note; a repository's thousands of passages and commits were merely there."""
IMAGINED_FRAMES = 50
"""Counted into every workspace, so that in a nearly empty one no word seems common."""


@dataclass(frozen=True)
class Hit:
    frame: Frame
    score: float
    coverage: float
    """The share of the query's words that the frame has, with rare words counting for more."""
    shared_words: int
    similarity: float | None


class Search:
    def __init__(self, store: Store, shelf: Shelf, meanings: Meanings) -> None:
        self._store = store
        self._shelf = shelf
        self._meanings = meanings
        self._catalogs: dict[str, Catalog] = {}
        self._turn = threading.Lock()
        shelf.on_retired.append(self._drop_catalog)
        meanings.on_embedded.append(self._set_vectors)

    def find(
        self, workspace_id: str, query: str, limit: int, *, as_of: datetime | None = None, notes_only: bool = False
    ) -> list[Hit]:
        query = query[:MAX_QUERY_CHARS]
        terms = query_terms(query)[:MAX_TERMS]
        postings = [self._postings(term) for term in terms]
        vectors = self._meanings.embed([query])
        with self._turn:
            catalog = self._catalogs.setdefault(workspace_id, Catalog(self._store, workspace_id))
            catalog.catch_up()
            rows = catalog.rows
            similarity = catalog.similarities(None if vectors is None else vectors[0])
            occurrences = [catalog.find(seqs)[0] for seqs in postings]

        allowed = np.ones(len(rows), bool)
        if as_of:
            allowed &= rows["created_at"] < to_micros(as_of)
        if notes_only:
            allowed &= ~rows["excerpt"]
        if not allowed.any():
            return []
        bm25, coverage, shared = _keyword_scores(occurrences, rows["chars"], allowed)
        scores = _fused(bm25, coverage, similarity) * np.where(rows["repository"], REPOSITORY_PRIOR, 1)
        matches = np.flatnonzero(allowed & ((shared > 0) | (similarity >= MIN_SIMILARITY)))[::-1]
        best = matches[np.argsort(-scores[matches], kind="stable")[:limit]]  # among equals, the newest first
        frames = self._shelf.at(rows["seq"][best].tolist())
        return [
            Hit(frame, float(scores[at]), float(coverage[at]), int(shared[at]), _known(similarity[at]))
            for at in best
            if (frame := frames.get(rows["seq"][at]))
        ]

    def unknown(self, workspace_id: str, terms: Sequence[str]) -> set[str]:
        """Those of `terms` that no live frame of the workspace has."""
        postings = {term: self._postings(term) for term in terms[:MAX_TERMS]}
        with self._turn:
            catalog = self._catalogs.setdefault(workspace_id, Catalog(self._store, workspace_id))
            catalog.catch_up()
            return {term for term, seqs in postings.items() if not catalog.find(seqs)[1].any()}

    def _postings(self, term: str) -> NDArray[np.int64]:
        """The `seq` of a frame for each time that it has `term`."""
        listed = self._store.value("SELECT group_concat(doc) FROM frame_postings WHERE term = ?", term)
        return np.fromstring(listed or "", np.int64, sep=",")

    def _drop_catalog(self, workspace_id: str) -> None:
        with self._turn:
            self._catalogs.pop(workspace_id, None)

    def _set_vectors(self, seqs: Sequence[int], vectors: NDArray[np.int8]) -> None:
        with self._turn:
            for catalog in self._catalogs.values():
                catalog.set_vectors(seqs, vectors)


def _keyword_scores(
    occurrences: list[NDArray[np.intp]], chars: Floats, allowed: NDArray[np.bool_]
) -> tuple[Floats, Floats, Floats]:
    """BM25, coverage and shared words of each frame. FTS5's own BM25 would take its statistics from all workspaces."""
    bm25, covered, shared = np.zeros((3, len(chars)), np.float32)
    saturation = K1 * (1 - B + B * chars / chars[allowed].mean())
    population, total_weight = int(allowed.sum()) + IMAGINED_FRAMES, 0.0
    for positions in occurrences:
        having, counts = np.unique(positions[allowed[positions]], return_counts=True)
        weight = math.log(population / (len(having) + 1))
        bm25[having] += weight * counts / (counts + saturation[having])
        covered[having] += weight
        shared[having] += 1
        total_weight += weight
    return bm25, covered / (total_weight or 1), shared


def _fused(bm25: Floats, coverage: Floats, similarity: Floats) -> Floats:
    keyword = bm25 / (bm25.max() or 1) * np.sqrt(coverage.max())
    # A frame that still waits for its vector is taken to mean what its words suggest.
    meaning = np.where(np.isnan(similarity), 0.6 * keyword, similarity)
    fused: Floats = KEYWORD_SHARE * keyword + (1 - KEYWORD_SHARE) * meaning
    return fused


def _known(similarity: np.float32) -> float | None:
    return None if np.isnan(similarity) else float(similarity)
