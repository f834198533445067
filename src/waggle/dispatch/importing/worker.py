"""The process that parses, redacts and lifts. It ends when the sidecar closes their socket, or dies."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

from msgspec import msgpack

from waggle.dispatch.importing.batches import Batch, Lift, Read
from waggle.dispatch.importing.reading import Reader
from waggle.errors import Unavailable
from waggle.memory.lifting import Lifted, lift
from waggle.scan.secrets import Redactor

BACKGROUND_NICENESS = 10

_BATCHES = msgpack.Decoder(Batch)


class Worker:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def read(self, job: Read) -> Iterator[Batch]:
        self._connection.send_bytes(msgpack.encode(job))
        while not (batch := _BATCHES.decode(self._connection.recv_bytes())).is_last:
            yield batch
        yield batch

    def lift(self, job: Lift) -> list[list[Lifted]]:
        self._connection.send_bytes(msgpack.encode(job))
        return msgpack.decode(self._connection.recv_bytes(), type=list[list[Lifted]])


@contextmanager
def start_worker(cache: Path) -> Iterator[Worker]:
    ours, theirs = Pipe()
    with theirs:
        process = subprocess.Popen([sys.executable, "-P", "-m", __name__, cache], stdin=theirs.fileno())
    try:
        yield Worker(ours)
    except (EOFError, ConnectionError):
        raise Unavailable("The import stopped halfway; run it again to go on from there.") from None
    finally:
        ours.close()
        process.kill()
        process.wait()


def _serve(sidecar: Connection, redactor: Redactor) -> None:
    jobs = msgpack.Decoder(Read | Lift)
    while True:
        match jobs.decode(sidecar.recv_bytes()):
            case Read() as job:
                Reader(job, redactor, lambda batch: sidecar.send_bytes(msgpack.encode(batch))).read()
            case Lift(prompts, in_background):
                if in_background:
                    os.nice(max(0, BACKGROUND_NICENESS - os.nice(0)))
                sidecar.send_bytes(msgpack.encode([lift(*prompt) for prompt in prompts]))


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with suppress(EOFError, ConnectionError):
        _serve(Connection(sys.stdin.fileno()), Redactor(Path(sys.argv[1])))
