"""The `waggle` program.

Loading the command line takes longer than most commands do. So one that only reads is first offered to the sidecar,
which has it loaded (`cli/hosting.py`), and until then nothing is imported that Python has not loaded already.
"""

import _socket
import os
import sys

from waggle import __version__

HOSTED = (["recall"], ["status"], ["stats"], ["runs", "list"], ["notes", "show"], ["policy", "show"])
"""They change nothing, read no input, and print only through `show`."""
WAIT_S = 30


def main() -> None:
    args = sys.argv[1:]
    is_hosted = args[:1] in HOSTED or args[:2] in HOSTED
    try:
        if is_hosted and not {"-h", "--help"} & set(args) and (output := _ask_sidecar(args)) is not None:
            sys.stdout.buffer.write(output)
            sys.stdout.flush()
            os._exit(0)  # There is nothing to tidy, and Python takes a millisecond to find that out.
    except (BrokenPipeError, KeyboardInterrupt):
        os._exit(1)
    from waggle.cli import main

    main(prog_name="waggle")


def _ask_sidecar(args: list[str]) -> bytes | None:
    """None if anything is amiss. The command then runs here, and says what in its own words."""
    home = os.path.expanduser(os.environ.get("WAGGLE_HOME") or "~/.waggle")
    try:
        with open(f"{home}/token") as file:
            head = [__version__, file.read().strip(), os.getcwd(), str(os.getppid()), "tty" * os.isatty(1)]
        sidecar = _socket.socket(_socket.AF_UNIX)
        sidecar.settimeout(WAIT_S)
        sidecar.connect(f"{home}/commands.sock")
        sidecar.sendall(os.fsencode("\0".join([*head, str(len(args)), *args, *map("=".join, os.environ.items())])))
        sidecar.shutdown(_socket.SHUT_WR)
        reply = b"".join(iter(lambda: sidecar.recv(1 << 16), b""))
    except (OSError, UnicodeError):
        return None
    return reply[:-1] if reply.endswith(b"\0") else None


if __name__ == "__main__":
    main()
