"""The `waggle` program.

Loading the command line takes longer than most commands do. So a short one is first offered to the sidecar, which has
it loaded (`cli/hosting.py`), and until then nothing is imported that Python has not loaded already.
"""

import _socket
import io
import os
import sys

from waggle import __version__

HOSTED = {
    *("remember *", "recall *", "notes *", "policy show", "approvals *", "executors *", "stats *", "status", "token"),
    *("runs", "runs list", "runs show", "runs why", "runs rate", "receipts show", "receipts verify"),
    *("skills", "skills show", "auto", "schedule", "schedule list", "team"),
}
"""By their first two words. They ask nothing, name no file, and print only through `show` and `say`.

Ctrl-C does not reach them, so none may do anything slow before it makes a change.
"""
TAKEN = b"+"
OFFER_S, RUN_S = 2, 330


def main() -> None:
    args = sys.argv[1:]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # for a terminal that is not UTF-8
    try:
        if _is_hosted(args) and (sidecar := _offer(args)):
            os._exit(_relay(sidecar))  # There is nothing to tidy, and Python takes a millisecond to find that out.
        from waggle.cli import main

        main(prog_name="waggle")
    except BrokenPipeError, KeyboardInterrupt:
        os._exit(1)
    except OSError as error:
        print(f"Error: {error}.", file=sys.stderr, flush=True)
        os._exit(1)  # Else Python tries again to flush what a full disk has refused.


def _is_hosted(args: list[str]) -> bool:
    if not args or {"-", "-h", "--help"} & set(args):
        return False
    is_bare = all(arg.startswith("-") for arg in args[1:])
    return f"{args[0]} *" in HOSTED or (args[0] if is_bare else " ".join(args[:2])) in HOSTED


def _offer(args: list[str]) -> _socket.socket | None:
    """None unless the sidecar takes the command. It then runs here, and says in its own words what is amiss."""
    home = os.path.expanduser(os.environ.get("WAGGLE_HOME") or "~/.waggle")
    sidecar = _socket.socket(_socket.AF_UNIX)
    try:
        with open(f"{home}/token") as file:
            head = [__version__, file.read().strip(), os.getcwd(), str(os.getppid())]
        head += ["tty" * os.isatty(1), "tty" * os.isatty(2), str(len(args))]
        sidecar.settimeout(OFFER_S)
        sidecar.connect(f"{home}/commands.sock")
        sidecar.sendall(os.fsencode("\0".join([*head, *args, *map("=".join, os.environ.items())])))
        sidecar.shutdown(_socket.SHUT_WR)
        if _answer(sidecar) == TAKEN:
            return sidecar
    except OSError, UnicodeError:
        pass
    sidecar.close()
    return None


def _answer(sidecar: _socket.socket) -> bytes:
    try:
        return sidecar.recv(1)
    except TimeoutError:
        sidecar.shutdown(_socket.SHUT_RD)  # It cannot take the command after this, but may just have done so.
        return sidecar.recv(1)


def _relay(sidecar: _socket.socket) -> int:
    """Print what the command printed, and return its exit status. It is not run again: it may have had its effect."""
    sidecar.settimeout(RUN_S)
    try:
        out, err, status, _ = b"".join(iter(lambda: sidecar.recv(1 << 16), b"")).split(b"\0")
    except OSError, ValueError:
        from waggle.client.transport import LOST

        out, err, status = b"", f"Error: {LOST}\n".encode(), b"1"
    for stream, text in (sys.stdout, out), (sys.stderr, err):
        if stream:  # It is None if it was closed.
            stream.write(text.decode())
            stream.flush()
    return int(status)


if __name__ == "__main__":
    main()
