"""Reading files that another program may be writing, in bounded memory."""

import hashlib
import io
import os
from collections.abc import Iterator
from compression import zstd
from pathlib import Path

from waggle.errors import BadInput
from waggle.tools.config_files import stamp
from waggle.tools.transcripts import MAX_LINE_BYTES

MAX_EXPANSION = 200
"""Of a compressed file. One that is under `_BUFFER_BYTES` counts as that size."""
TOO_LONG = b"?\n"
"""Stands for a line that is longer. No reader can parse it."""

_BUFFER_BYTES = 2**17
_LINE_COST_BYTES = 100
"""Counted towards the expansion, since millions of empty lines take as long as millions of full ones."""
_SAMPLE_BYTES = 4096
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class OverExpansion(BadInput):
    pass


def stamp_of(path: Path) -> str:
    """Changes when the file does, or the log that SQLite keeps beside it. Empty if it is not a regular file."""
    own, log = stamp(path), stamp(Path(f"{path}-wal"))
    return str((own, log and log[:3])) if own else ""  # Just opening a log can change its ctime.


class Lines:
    """The lines of a plain or compressed file. `offset` counts what has been given out, after decompression."""

    def __init__(self, path: Path) -> None:
        self._raw = io.BufferedReader(io.FileIO(path), _BUFFER_BYTES)
        self.is_compressed = self._raw.peek(4).startswith(_ZSTD_MAGIC)
        self._file: io.BufferedIOBase = zstd.ZstdFile(self._raw) if self.is_compressed else self._raw
        self.offset = 0

    def __iter__(self) -> Iterator[bytes]:
        readline, overhead = self._file.readline, 0
        while line := readline(MAX_LINE_BYTES):
            size = len(line)
            if size == MAX_LINE_BYTES:
                while line and not line.endswith(b"\n"):
                    size += len(line := readline(_BUFFER_BYTES))
                    self._check_expansion(self.offset + size)
                line = TOO_LONG if line else TOO_LONG.strip()
            self.offset += size
            overhead += _LINE_COST_BYTES
            self._check_expansion(self.offset + overhead)
            yield line
            if not line.endswith(b"\n"):
                return  # What is appended from now on is the rest of that line.

    def seek(self, offset: int) -> None:
        self.offset = self._file.seek(offset)

    @property
    def read_bytes(self) -> int:
        return self._raw.tell()

    def fingerprint(self, offset: int) -> str:
        """Of the file's identity and of both ends of its first `offset` bytes."""
        descriptor, size = self._raw.fileno(), min(offset, _SAMPLE_BYTES)
        ends = os.pread(descriptor, size, 0) + os.pread(descriptor, size, offset - size)
        return f"{os.fstat(descriptor).st_ino} {hashlib.sha256(ends).hexdigest()[:16]}"

    def close(self) -> None:
        self._raw.close()

    def _check_expansion(self, size_bytes: int) -> None:
        if self.is_compressed and size_bytes > MAX_EXPANSION * max(self.read_bytes, _BUFFER_BYTES):
            raise OverExpansion(f"it unpacks to over {MAX_EXPANSION} times its size; unpack it first if that is right")
