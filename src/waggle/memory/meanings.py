"""Keeps a vector for every frame, working in the background. Search never waits for it."""

import logging
import threading
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from waggle.memory.embedder import Embedder, Floats
from waggle.memory.frames import searchable_text
from waggle.store import Store
from waggle.wire import one_line

BATCH = 16
RETRY_S = 300
# No part of a unit vector with hundreds of dimensions comes near 0.5, so a signed byte holds it at this scale.
SCALE = 256

log = logging.getLogger(__name__)


class Meanings:
    def __init__(self, store: Store, model: str) -> None:
        self._store = store
        self._model = model
        self._embedder: Embedder | None = None
        self._work = threading.Event()
        self.problem: str | None = None
        """Why search is by keyword only, when that was not the user's choice."""
        self.on_embedded: list[Callable[[Sequence[int], NDArray[np.int8]], None]] = []
        if model and store.value("SELECT value FROM facts WHERE name = 'embedding_model'") != model:
            with store.transaction():
                store.change("UPDATE vectors SET vector = NULL")
                store.change("INSERT OR REPLACE INTO facts VALUES ('embedding_model', ?)", model)

    def start(self) -> None:
        if self._model:
            threading.Thread(target=self._keep_up, name="meanings", daemon=True).start()

    def nudge(self) -> None:
        self._work.set()

    def pending(self, min_urgency: int = 0) -> int:
        """How much is left before search is at full quality: frames to embed, and the model to load."""
        if not self._model:
            return 0
        frames = self._store.value("SELECT count(*) FROM vectors WHERE vector IS NULL AND urgency >= ?", min_urgency)
        return int(frames or (self._embedder is None and self.problem is None))

    def embed(self, texts: Sequence[str]) -> Floats | None:
        """None while there is no model."""
        return self._embedder.embed(texts) if self._embedder else None

    def _keep_up(self) -> None:
        while True:
            try:
                self._embedder = self._embedder or Embedder(self._model)
                self.problem = None
                self._work.clear()
                if not self._embed_batch(self._embedder):
                    self._work.wait()
            except Exception as error:  # The hub, the runtime and the disk each have errors of their own.
                self.problem = (
                    f"Search is by keyword only, because the model {self._model} is not available"
                    f" ({one_line(str(error), 120)}); Waggle tries again every few minutes."
                )
                log.warning(self.problem)
                threading.Event().wait(RETRY_S)

    def _embed_batch(self, embedder: Embedder) -> bool:
        rows = self._store.rows(
            "SELECT seq, title, content FROM vectors JOIN frames USING (seq)"
            " WHERE vector IS NULL ORDER BY urgency DESC, seq DESC LIMIT ?",
            BATCH,
        )
        if not rows:
            return False
        seqs = [row["seq"] for row in rows]
        floats = embedder.embed([searchable_text(row["title"], row["content"]) for row in rows])
        vectors = np.clip(np.rint(floats * SCALE), -127, 127).astype(np.int8)
        self._store.change_many(
            "UPDATE vectors SET vector = ? WHERE seq = ?",
            [(vector.tobytes(), seq) for vector, seq in zip(vectors, seqs, strict=True)],
        )
        for listener in self.on_embedded:
            listener(seqs, vectors)
        return True
