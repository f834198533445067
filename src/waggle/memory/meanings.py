"""Keeps a vector for every frame, working in the background. Search never waits for that work."""

import contextlib
import json
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from waggle.memory.embedder import MAX_CHARS, Floats, unit
from waggle.memory.embedder_process import EmbedderProcess
from waggle.memory.frames import searchable_text
from waggle.store import Store, to_micros
from waggle.wire import now, one_line

BATCH, PLANNED = 16, 2048
FIRST_RETRY_S, RETRY_S = 1, 300
GATHER_S = 0.03
"""A hook stores its prompt and then searches. The search should have the processor first."""
LOADING_WAIT_S = 10
HELD_BACK = 256
"""In a backlog so many vectors are saved together, since each saving makes the next search read a page again."""
DOCUMENTS = 2
"""The urgency of a repository's docs. Only notes have more, and the turns of the last day have as much."""
# No part of a unit vector with hundreds of dimensions comes near 0.5, so a signed byte holds it at this scale.
SCALE = 256

log = logging.getLogger(__name__)


class Meanings:
    def __init__(self, store: Store, model: str) -> None:
        self._store = store
        self._model = model
        self._embedder = EmbedderProcess(model)
        self._loaded = False
        self._work = threading.Event()
        self._unpaused = threading.Event()
        self._unpaused.set()
        self._plan: list[tuple[int, int, int]] = []
        """The urgency, time and `seq` of the frames that come next, the first one last."""
        self._planned_seq = 0
        self._unsaved: list[tuple[bytes, int]] = []
        self.problem: str | None = None
        """Why search is by keyword only, when that was not the user's choice."""
        self.on_embedded: list[Callable[[], None]] = []
        self.on_unloaded = self._embedder.on_ended
        if model and store.value("SELECT value FROM facts WHERE name = 'embedding_model'") != model:
            with store.transaction():
                store.change("UPDATE vectors SET vector = NULL WHERE vector IS NOT NULL")
                store.change("INSERT OR REPLACE INTO facts VALUES ('embedding_model', ?)", model)

    @property
    def usable(self) -> bool:
        return bool(self._model) and not self.problem

    def start(self) -> None:
        if self._model:
            threading.Thread(target=self._keep_up, name="meanings", daemon=True).start()

    def nudge(self) -> None:
        self._work.set()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """For work that needs the model's memory more. A search that can wait still starts it; a hook does without."""
        self._unpaused.clear()
        try:
            self._embedder.dismiss()
            yield
        finally:
            self._unpaused.set()

    def keep_ready(self, seconds: float) -> None:
        if self.usable and self._unpaused.is_set():
            with contextlib.suppress(OSError):
                self._embedder.keep(seconds)

    def pending(self, min_urgency: int = 0) -> int:
        """How much is left before search is at full quality: frames to embed, or else the model to get."""
        if not self._model:
            return 0
        frames = self._store.value("SELECT count(*) FROM vectors WHERE vector IS NULL AND urgency >= ?", min_urgency)
        return int(frames or not self._loaded)

    def tokens(self, text: str, wait_s: float = LOADING_WAIT_S) -> Floats | None:
        """One vector per token of `text`. None if there is no model, or none in time."""
        if not self.usable or (wait_s < LOADING_WAIT_S and not self._unpaused.is_set()):
            return None
        try:
            return self._embedder.tokens(text, wait_s)
        except TimeoutError:
            return None
        except OSError:
            self._loaded = False
            self.nudge()
            return None

    def vector(self, text: str, wait_s: float = LOADING_WAIT_S) -> Floats | None:
        tokens = self.tokens(text, wait_s)
        return None if tokens is None else unit(tokens.mean(axis=0))

    def similarities(self, seqs: NDArray[np.int64], vector: Floats | None) -> Floats:
        """The cosine of `vector` with each of these frames, which are in order. NaN where either is not embedded."""
        cosines = np.full(len(seqs), np.nan, np.float32)
        sql = "SELECT seq, vector FROM json_each(?) CROSS JOIN vectors ON seq = value WHERE vector IS NOT NULL"
        if vector is not None and (rows := self._store.rows(sql, json.dumps(seqs.tolist()))):
            embedded, blobs = zip(*rows, strict=True)
            cosines[np.searchsorted(seqs, embedded)] = unpack(blobs) @ (vector / SCALE)
        return cosines

    def _keep_up(self) -> None:
        failures = 0
        while True:
            try:
                if not self._unpaused.is_set():
                    self._embedder.dismiss()
                    self._unpaused.wait()
                self._work.clear()
                if not self._loaded:
                    self._embedder.load()
                    self._loaded, self.problem = True, None
                found_work, failures = self._embed_batch(), 0
                if not found_work:
                    self._work.wait()
                    time.sleep(GATHER_S)
            except (OSError, sqlite3.Error) as error:
                was_working, self._loaded, self._plan = self._loaded, False, []
                failures += 1
                if was_working and failures == 1:  # Something ended the process; another will most likely do.
                    time.sleep(FIRST_RETRY_S)
                    continue
                self.problem = (
                    f"Search is by keyword only, because the model {self._model} is not available"
                    f" ({one_line(str(error), 120)}); Waggle tries again every few minutes."
                )
                log.warning(self.problem)
                time.sleep(RETRY_S)

    def _embed_batch(self) -> bool:
        if not (batch := self._next_batch()):
            return False
        if rows := self._store.rows(
            "SELECT seq, title, substr(content, 1, ?) FROM json_each(?) CROSS JOIN frames ON seq = value",
            *(MAX_CHARS, json.dumps([seq for _, _, seq in batch])),
        ):
            floats = self._embedder.embed([searchable_text(title, content) for _, title, content in rows])
            vectors = np.clip(np.rint(floats * SCALE), -127, 127).astype(np.int8)
            self._unsaved += [(vector.tobytes(), row["seq"]) for vector, row in zip(vectors, rows, strict=True)]
        more_as_urgent = self._plan and self._plan[-1][0] == batch[-1][0]
        if len(self._unsaved) >= HELD_BACK or not more_as_urgent:
            self._store.change_many("UPDATE vectors SET vector = ? WHERE seq = ?", self._unsaved)
            self._unsaved = []
            for listener in self.on_embedded:
                listener()
        return True

    def _next_batch(self) -> list[tuple[int, int, int]]:
        """The most urgent frames, the newest first. The whole backlog is sorted only when the plan has run out."""
        last_seq = self._store.last_seq("frames")
        unplanned = self._store.rows(
            "SELECT max(urgency, ? * (kind = 'excerpt' AND created_at > ?)), created_at, seq"
            " FROM vectors INDEXED BY vectors_pending CROSS JOIN frames USING (seq)"
            " WHERE vector IS NULL AND seq > ? AND seq <= ? ORDER BY 1 DESC, 2 DESC, 3 DESC LIMIT ?",
            *(DOCUMENTS, to_micros(now() - timedelta(days=1))),
            *(self._planned_seq if self._plan else 0, last_seq, PLANNED),
        )
        plan = sorted([*self._plan, *map(tuple, unplanned)])[-PLANNED:]
        self._plan, self._planned_seq = plan[:-BATCH], last_seq
        return plan[-BATCH:]


def unpack(blobs: Sequence[bytes]) -> NDArray[np.int8]:
    return np.frombuffer(b"".join(blobs), np.int8).reshape(len(blobs), -1)
