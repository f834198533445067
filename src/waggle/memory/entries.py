"""What search must know of a frame before it reads it: under a hundred bytes, held in arrays."""

import re
import sqlite3
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from waggle.memory.embedder import Floats
from waggle.memory.meanings import unpack

Positions = NDArray[np.intp]
Mask = NDArray[np.bool_]
Table = NDArray[np.int64]

SIGN_WORDS = 6
FIELDS = 5 + SIGN_WORDS
REACH = 16
"""How far apart two turns of one session may be stored, when other sessions run beside it."""

_LABEL = re.compile(r"([^\s:]+): ")


class Trait(IntEnum):
    EXCERPT = 1
    REPOSITORY = 2
    PINNED = 4
    ASKS = 8
    EMBEDDED = 16


COLUMNS = f"""
    seq, created_at, length(content) + coalesce(length(title), 0),
    (kind = 'excerpt') * {Trait.EXCERPT} + (origin = 'repository') * {Trait.REPOSITORY} + pinned * {Trait.PINNED}
        + (instr(substr(content, -200), '?') > 0) * {Trait.ASKS} + (vector IS NOT NULL) * {Trait.EMBEDDED},
    iif(kind = 'excerpt', session_id, NULL), substr(content, 1, 26), vector
"""


@dataclass(frozen=True)
class Entries:
    """Live frames in the order of `seq`. The table has a row for each field, so that a field is scanned quickly."""

    table: Table

    @classmethod
    def of(cls, rows: Sequence[sqlite3.Row]) -> Entries:
        """From rows that start with `COLUMNS`."""
        table = np.zeros((FIELDS, len(rows)), np.int64)
        if rows:
            seqs, times, chars, traits, sessions, openings, vectors, *_ = zip(*rows, strict=True)
            labels = [found[1] if (found := _LABEL.match(opening)) else None for opening in openings]
            table[:5] = seqs, times, np.array(chars) << 8 | traits, [*map(key, sessions)], [*map(key, labels)]
            if embedded := [position for position, vector in enumerate(vectors) if vector]:
                table[5:, embedded] = _signs(unpack([vectors[position] for position in embedded])).T
        return cls(table)

    def __len__(self) -> int:
        return int(self.table.shape[1])

    def __getitem__(self, positions: Positions | slice) -> Entries:
        return Entries(self.table[:, positions])

    @property
    def seq(self) -> Table:
        return self._field(0)

    @property
    def created_at(self) -> Table:
        return self._field(1)

    @property
    def chars(self) -> Floats:
        return (self._field(2) >> 8).astype(np.float32)

    @property
    def session(self) -> Table:
        """The `key` of a turn's session; 0 for a frame that stands alone."""
        return self._field(3)

    @property
    def label(self) -> Table:
        """The `key` of the word before an opening colon: a speaker, or the area of a commit."""
        return self._field(4)

    def have(self, traits: int) -> Mask:
        """Which have any of `traits`."""
        return (self._field(2) & traits).astype(bool)

    def rough_similarities(self, vector: Floats | None) -> Floats:
        """Cosines, estimated from how many dimensions differ in sign. NaN where either is not embedded."""
        if vector is None:
            return np.full(len(self), np.nan, np.float32)
        differing = np.zeros(len(self), np.int16)
        for ours, theirs in zip(self.table[5:], _signs(vector[None])[0], strict=True):
            differing += np.bitwise_count((ours ^ theirs).view(np.uint64))
        angles = differing * np.float32(np.pi / min(len(vector), 64 * SIGN_WORDS))
        return np.where(self.have(Trait.EMBEDDED), np.cos(angles), np.float32(np.nan))

    def beside(self, positions: Positions, step: int) -> Positions:
        """The turn after (1) or before (-1) each of `positions` in its session. -1 means none, going in or out."""
        nearby = positions[:, None] + step * np.arange(1, REACH + 1)
        session = np.where(positions < 0, 0, self.session[positions])[:, None]
        same = (self.session.take(nearby, mode="clip") == session) & (session != 0)
        same &= (nearby >= 0) & (nearby < len(self))
        return np.where(same.any(axis=1), positions + step * (same.argmax(axis=1) + 1), -1)

    def _field(self, number: int) -> Table:
        field: Table = self.table[number]
        return field


def key(text: str | None) -> int:
    return zlib.crc32(text.lower().encode(errors="replace")) + 1 if text else 0


def locate(ordered: Table | Positions, wanted: Table | Positions) -> Positions:
    """Where each of `wanted` is in `ordered`, or -1."""
    if not len(ordered):
        return np.full(len(wanted), -1)
    positions = np.searchsorted(ordered, wanted)
    return np.where(ordered.take(positions, mode="clip") == wanted, positions, -1)


def _signs(vectors: NDArray[np.int8] | Floats) -> Table:
    bits = np.zeros((len(vectors), 64 * SIGN_WORDS), bool)
    bits[:, : vectors.shape[1]] = vectors[:, : bits.shape[1]] > 0
    return np.packbits(bits, axis=1).view(np.int64)
