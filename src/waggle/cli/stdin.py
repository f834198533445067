"""Text that is piped in."""

import codecs
import contextlib
import os
import select
import stat
import sys

from waggle.cli.terminal import say
from waggle.errors import BadInput, TooLarge

MAX_BYTES = 2**20


def text_or_stdin(argument: str) -> str:
    return _read("strict") if argument == "-" else argument


def attachment() -> str | None:
    """What a pipe or a file brings on stdin. A terminal brings nothing."""
    if sys.stdin is None or stat.S_IFMT(os.fstat(0).st_mode) not in (stat.S_IFIFO, stat.S_IFREG):
        return None
    if not select.select([0], [], [], 2)[0]:
        say("Waiting for an attachment on stdin; add </dev/null if there is none.")
    return _read("replace") or None  # A diff or a log may hold a few bytes of another encoding.


def _read(errors: str) -> str:
    data = sys.stdin.buffer.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise TooLarge("More than 1 MB came in on stdin; pipe in a smaller part, or name the files in the task.")
    if not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        with contextlib.suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig", errors)
    raise BadInput("What came in on stdin is not UTF-8 text; save it as UTF-8.")
