"""The process that parses and redacts. It ends with its job, or when the sidecar does."""

import signal
import subprocess
import sys
from collections.abc import Generator
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

from msgspec import msgpack

from waggle.dispatch.importing.batches import Batch, Read
from waggle.dispatch.importing.reading import Reader
from waggle.errors import Unavailable
from waggle.scan.secrets import Redactor

_BATCHES = msgpack.Decoder(Batch)


def read_in_worker(job: Read, cache: Path) -> Generator[Batch, None, None]:
    """The worker prepares the next batch while the caller stores this one, and no more."""
    ours, theirs = Pipe()
    with theirs:
        process = subprocess.Popen([sys.executable, "-P", "-m", __name__, cache], stdin=theirs.fileno())
    try:
        ours.send_bytes(msgpack.encode(job))
        while not (batch := _BATCHES.decode(ours.recv_bytes())).is_last:
            yield batch
        yield batch
    except (EOFError, OSError):
        raise Unavailable("The import stopped halfway; run it again to go on from there.") from None
    finally:
        ours.close()
        process.kill()
        process.wait()


def _work(sidecar: Connection, redactor: Redactor) -> None:
    job = msgpack.decode(sidecar.recv_bytes(), type=Read)
    Reader(job, redactor, lambda batch: sidecar.send_bytes(msgpack.encode(batch))).read()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with suppress(EOFError, ConnectionError):
        _work(Connection(sys.stdin.fileno()), Redactor(Path(sys.argv[1])))
