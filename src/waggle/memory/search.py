"""Finds frames by their words (BM25) and their meaning (cosine)."""

import math
import re
import threading
import time
from collections.abc import Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache, partial

import numpy as np

from waggle.memory.catalog import Catalog, NoteCatalog
from waggle.memory.duplicates import likeness
from waggle.memory.embedder import Floats
from waggle.memory.entries import Entries, Mask, Positions, Trait, key, locate
from waggle.memory.frames import Frame
from waggle.memory.meanings import LOADING_WAIT_S, Meanings
from waggle.memory.periods import period
from waggle.memory.ranking import Ranking, Word
from waggle.memory.shelf import Shelf
from waggle.memory.terms import forms, query_terms
from waggle.store import Store, from_micros, to_micros
from waggle.wire import now

MAX_QUERY_CHARS = 4000
MAX_TERMS = 48
MIN_SIMILARITY = 0.25
"""Below this, a frame that shares no word with the query is not a match."""
POOL, MAX_POOL = 150, 10_000
COMMON_POSTINGS = 10_000
"""A word that is used this often says little and takes long to look up. It is left out if there are rarer ones."""
SPEAKER_SHARE = 0.2
CATALOGS = 8
HOOK_WAIT_S = 0.12
SESSION_PAUSE_S = 50
"""How long the model stays loaded after a hook event: a prompt cannot wait for it."""

_NAME = re.compile(r"\w[\w./-]*\w|\w")


@dataclass(frozen=True)
class Hit:
    frame: Frame
    score: float
    coverage: float
    """The share of the query's words that the frame has, with rare words counting for more."""
    shared: dict[str, int]
    """The terms of those words, and how many of the frames searched have each."""
    similarity: float | None
    duplicates: list[str] = field(default_factory=list)
    """The ids of other matches that say the same."""


class Search:
    def __init__(self, store: Store, shelf: Shelf, meanings: Meanings) -> None:
        self._shelf = shelf
        self._meanings = meanings
        self._everything = lru_cache(CATALOGS)(partial(Catalog, store))
        self._notes = lru_cache(CATALOGS)(partial(NoteCatalog, store))
        # The next search waits for the model anyway, and reads its catalog meanwhile. A hook cannot wait for either.
        meanings.on_unloaded.append(self._everything.cache_clear)

    def find(
        self, workspace_id: str, query: str, limit: int, *, as_of: datetime | None = None, notes_only: bool = False
    ) -> list[Hit]:
        """The best matches first. `notes_only` leaves out excerpts, but not the repository's docs and commits."""
        self._meanings.keep_ready(LOADING_WAIT_S)  # It loads while we read the catalog.
        catalog = self._everything(workspace_id)
        catalog.catch_up()
        entries = catalog.entries
        allowed = ~entries.have(Trait.EXCERPT) if notes_only else np.ones(len(entries), bool)
        if as_of:
            allowed &= entries.created_at < to_micros(as_of)
        return self._find(catalog, entries, allowed, query, limit, as_of or now(), LOADING_WAIT_S)

    def find_notes(self, workspace_id: str, query: str, limit: int) -> list[Hit]:
        """For hooks: only what people, agents and runs noted. It makes do with what is loaded in time."""
        deadline_s = time.monotonic() + HOOK_WAIT_S
        catalog = self._notes(workspace_id)
        if not catalog.catch_up(HOOK_WAIT_S * 0.75):
            _catch_up_in_background(catalog)
        entries = catalog.entries
        allowed = np.ones(len(entries), bool)
        return self._find(catalog, entries, allowed, query, limit, now(), deadline_s - time.monotonic())

    def expect_prompt(self, workspace_id: str) -> None:
        """Start loading whatever `find_notes` will need."""
        catalog = self._notes(workspace_id)
        if not catalog.catch_up(0):
            _catch_up_in_background(catalog)
        self._meanings.keep_ready(SESSION_PAUSE_S)

    def unknown(self, workspace_id: str, terms: Sequence[str]) -> set[str]:
        """Those of `terms` that no live frame of the workspace has."""
        catalog = self._everything(workspace_id)
        catalog.catch_up()
        return {term for term in terms[:MAX_TERMS] if (locate(catalog.entries.seq, catalog.postings(term)) < 0).all()}

    def _find(
        self, catalog: Catalog, entries: Entries, allowed: Mask, query: str, limit: int, at: datetime, wait_s: float
    ) -> list[Hit]:
        if not allowed.any():
            return []
        query = query[:MAX_QUERY_CHARS]
        label, topic = _label(query, entries)
        with ThreadPoolExecutor(1) as aside:  # The model has a process of its own, and works while we read.
            asked = aside.submit(self._meanings.vector, topic, wait_s) if entries.have(Trait.EMBEDDED).any() else None
            asked_about = period(query, at, from_micros(int(entries.created_at[allowed].max())))
            ranking = Ranking(entries, allowed, _words(catalog, entries, allowed, query), label, asked_about)
        vector = asked.result() if asked else None
        size = max(POOL, 2 * limit)
        while True:
            pool = ranking.pool(vector, size)
            hits = self._hits(ranking, entries, pool, vector, limit) if len(pool) else []
            crowded_by_duplicates = len(hits) < limit and sum(len(hit.duplicates) for hit in hits) > size / 2
            if not crowded_by_duplicates or size > MAX_POOL:
                return hits
            size *= 8

    def _hits(
        self, ranking: Ranking, entries: Entries, pool: Positions, vector: Floats | None, limit: int
    ) -> list[Hit]:
        seqs = entries.seq[pool]
        similarity = self._meanings.similarities(seqs, vector)
        scores = ranking.scores(pool, similarity)
        matches = np.flatnonzero(scores.has_word.any(axis=0) | (similarity >= MIN_SIMILARITY))[::-1]
        ranked = matches[np.argsort(-scores.total[matches], kind="stable")]  # among equals, the newest first
        hits: dict[Hashable, Hit] = {}
        for start in range(0, len(ranked), step := limit + 10):
            batch = ranked[start : start + step]
            frames = self._shelf.at(seqs[batch].tolist())
            for at in batch:
                if (frame := frames.get(seqs[at])) is None:
                    continue
                if (alike := likeness(frame)) in hits:
                    hits[alike].duplicates.append(frame.id)
                else:
                    cosine = None if math.isnan(similarity[at]) else float(similarity[at])
                    hits[alike] = Hit(
                        frame, float(scores.total[at]), float(scores.coverage[at]), scores.shared(at), cosine
                    )
            if len(hits) > limit:
                break
        return list(hits.values())[:limit]


def _words(catalog: Catalog, entries: Entries, allowed: Mask, query: str) -> list[Word]:
    def look_up(term: str, limit: int) -> Word | None:
        seqs = np.concatenate([catalog.postings(form, limit) for form in forms(term)])
        return None if 0 < limit <= len(seqs) else Word.of(term, seqs, entries, allowed)

    terms = query_terms(query)[:MAX_TERMS]
    is_large = len(entries) > COMMON_POSTINGS  # Else a word may be common only in other workspaces.
    rarer = [word for term in terms if (word := look_up(term, COMMON_POSTINGS))] if is_large else []
    if any(len(word.positions) for word in rarer):
        return rarer
    return [word for term in terms if (word := look_up(term, -1))]


def _label(query: str, entries: Entries) -> tuple[int, str]:
    """The first word of `query` that frames are labelled with, and what is left to search for by meaning.

    The name of a speaker makes a query resemble all that they ever said, so it is taken out.
    """
    labels = entries.label[entries.label != 0]
    names = _NAME.findall(query)[:MAX_TERMS] if len(labels) else []
    for name in names:
        if uses := np.count_nonzero(labels == key(name)):
            speaks = uses > SPEAKER_SHARE * len(entries) and len(names) > 1 and entries.session.any()
            return key(name), re.sub(rf"\b{re.escape(name)}\b(?:['’]s)?", "", query) if speaks else query
    return 0, query


def _catch_up_in_background(catalog: Catalog) -> None:
    def in_steps() -> None:  # so that a search finds something before all is loaded
        while not catalog.catch_up(HOOK_WAIT_S / 4):
            time.sleep(0.001)

    threading.Thread(target=in_steps, name="notes", daemon=True).start()
