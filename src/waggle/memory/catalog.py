"""What search must know of every live frame of one workspace, held as arrays."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from waggle.memory.embedder import Floats
from waggle.memory.meanings import SCALE
from waggle.store import Store

ROW = np.dtype([("seq", "i8"), ("created_at", "i8"), ("chars", "f4"), ("excerpt", "?"), ("repository", "?")])
_PAGE = 4096


class Catalog:
    """Rows are in the order of `seq`, and are only ever appended. Callers take turns."""

    def __init__(self, store: Store, workspace_id: str) -> None:
        self._store = store
        self._workspace_id = workspace_id
        self.rows = np.empty(0, ROW)
        self._embedded = np.empty(0, bool)
        self._vectors = np.empty((0, 0), np.int8)

    def catch_up(self) -> None:
        while page := self._store.rows(
            "SELECT seq, created_at, length(content) + coalesce(length(title), 0), kind = 'excerpt',"
            " origin = 'repository', vector FROM frames JOIN vectors USING (seq)"
            " WHERE workspace_id = ? AND frames.seq > ? AND superseded_by IS NULL ORDER BY frames.seq LIMIT ?",
            *(self._workspace_id, int(self.rows["seq"][-1]) if len(self.rows) else 0, _PAGE),
        ):
            self.rows = np.append(self.rows, np.array([row[:-1] for row in page], ROW))
            self._embedded = np.append(self._embedded, np.zeros(len(page), bool))
            if done := [row for row in page if row["vector"]]:
                vectors = np.frombuffer(b"".join(row["vector"] for row in done), np.int8).reshape(len(done), -1)
                self.set_vectors([row["seq"] for row in done], vectors)

    def set_vectors(self, seqs: Sequence[int], vectors: NDArray[np.int8]) -> None:
        positions, known = self.find(np.array(seqs))
        if not len(positions):
            return
        if len(self._vectors) < len(self.rows):
            self._vectors.resize((len(self.rows), vectors.shape[1]), refcheck=False)
        self._vectors[positions] = vectors[known]
        self._embedded[positions] = True

    def find(self, seqs: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """The positions of those `seqs` that are here, and which those are."""
        ours = self.rows["seq"]
        positions = np.searchsorted(ours, seqs)
        known = positions < len(ours)
        known[known] = ours[positions[known]] == seqs[known]
        return positions[known], known

    def similarities(self, vector: Floats | None) -> Floats:
        """The cosine of each frame with `vector`; NaN where either is not embedded."""
        cosines = np.full(len(self.rows), np.nan, np.float32)
        if vector is not None:
            for start in range(0, len(self._vectors), _PAGE):
                block = self._vectors[start : start + _PAGE]
                cosines[start : start + len(block)] = np.einsum("ij,j->i", block, vector / SCALE, dtype=np.float32)
            cosines[~self._embedded] = np.nan
        return cosines
