"""The hook that tools run: `python -I -S hook.py WAGGLE_HOME TOOL [--transcript]`.

It relays the event to the sidecar and prints the reply. Whatever is broken, it exits 0, soon, and prints nothing else.
Python compiles this file at every event, so it stays short and imports only what is built in or nearly so.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import sys
import time

READ_S, REPLY_S = 0.25, 0.45
MAX_BYTES = 32 << 20


def give_up(*_: object) -> None:
    raise TimeoutError


def read(fd: int, into: bytearray) -> None:
    while len(into) < MAX_BYTES and (chunk := posix.read(fd, 1 << 16)):
        into += chunk


def main(home: str, tool: str, *flags: str) -> None:
    posix.chdir(home)  # A socket's path must be short, and the home's need not be.
    payload, reply, at = bytearray(), bytearray(), time.time_ns() // 1000
    _signal.signal(_signal.SIGALRM, give_up)
    _signal.setitimer(_signal.ITIMER_REAL, READ_S)
    try:  # noqa: SIM105
        read(0, payload)
    except TimeoutError:
        pass  # The tool has left stdin open.
    if not payload or posix.access("paused", posix.F_OK):
        return
    _signal.setitimer(_signal.ITIMER_REAL, REPLY_S)
    try:
        head = b"\0".join([tool.encode(), b"%d" % at, b"%d" % posix.getppid(), *map(b"=".join, posix.environ.items())])
        sidecar = _socket.socket(_socket.AF_UNIX)
        sidecar.connect("hook.sock")
        sidecar.sendall(b"%d %d\n" % (len(head), len(payload)) + head + payload)
        read(sidecar.fileno(), reply)
    except OSError:
        reply.clear()
    _signal.setitimer(_signal.ITIMER_REAL, 0)
    if reply[:1] == b"+":  # stored
        posix.write(1, reply[1:])
        return
    import site

    site.main()
    sys.path.append(__file__.rpartition("/")[0].rpartition("/")[0])
    from waggle.hook_spool import spool

    spool(home, tool, at, bytes(payload), has_transcript="--transcript" in flags)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    finally:
        posix._exit(0)
