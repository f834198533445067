"""The process that parses and redacts. It ends with its job, or when the sidecar does."""

import signal
import subprocess
import sys
from collections.abc import Callable, Generator
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

from msgspec import msgpack

from waggle.dispatch.importing.batches import Batch, Read
from waggle.dispatch.importing.reading import Reader
from waggle.errors import Unavailable
from waggle.scan.secrets import Redactor

SMALL_BYTES = 2**18
_BATCHES = msgpack.Decoder(Batch)


def read(job: Read, redactor: Redactor, cache: Path) -> Generator[Batch]:
    """A few documents are read here, in less time than a worker takes to start."""
    if all(each.form == "document" for each in job.sources) and sum(each.size for each in job.sources) < SMALL_BYTES:
        encoded: list[bytes] = []
        _work(msgpack.encode(job), redactor, encoded.append)
        yield from map(_BATCHES.decode, encoded)
    else:
        yield from _read_in_worker(job, cache)


def _read_in_worker(job: Read, cache: Path) -> Generator[Batch]:
    """The worker prepares the next batch while the caller stores this one, and no more."""
    ours, theirs = Pipe()
    with theirs:
        process = subprocess.Popen([sys.executable, "-P", "-m", __name__, cache], stdin=theirs.fileno())
    try:
        ours.send_bytes(msgpack.encode(job))
        while not (batch := _BATCHES.decode(ours.recv_bytes())).is_last:
            yield batch
        yield batch
    except EOFError, OSError:
        raise Unavailable("The import stopped halfway; run it again to go on from there.") from None
    finally:
        ours.close()
        process.kill()
        process.wait()


def _work(job: bytes, redactor: Redactor, send: Callable[[bytes], None]) -> None:
    Reader(msgpack.decode(job, type=Read), redactor, lambda batch: send(msgpack.encode(batch))).read()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with suppress(EOFError, ConnectionError):
        sidecar = Connection(sys.stdin.fileno())
        _work(sidecar.recv_bytes(), Redactor(Path(sys.argv[1])), sidecar.send_bytes)
