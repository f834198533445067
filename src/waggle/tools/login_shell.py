"""The environment that the user would have in a new terminal, for requests that bring none of their own."""

import os

from waggle.executor import Env
from waggle.tools.probing import capture

TIMEOUT_S = 3
BASICS = ("HOME", "USER", "LOGNAME", "SHELL", "PATH", "LANG", "TMPDIR")


def login_environment(start: Env) -> dict[str, str]:
    """`start` as the user's shell leaves it. Interactive too, because nvm and its kin live in the rc file."""
    if "SHELL" not in start:
        return dict(start)
    argv = [start["SHELL"], "-l", "-i", "-c", r"printf '\0'; /usr/bin/env -0"]
    try:
        _, printed, _ = capture(argv, start, None, TIMEOUT_S)
    except OSError:
        return dict(start)
    # What comes before the first NUL and after the last is the shell's own chatter.
    found = dict(entry.partition("=")[::2] for entry in os.fsdecode(printed).split("\0")[1:-1])
    # Some profiles set PATH from scratch, and must not hide a tool that the sidecar could already see.
    folders = os.pathsep.join([start.get("PATH", ""), found.get("PATH", "")]).split(os.pathsep)
    return {**start, **found, "PATH": os.pathsep.join(dict.fromkeys(filter(None, folders)))}
