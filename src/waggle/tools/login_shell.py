"""The environment that the user would have in a new terminal, for requests that bring none of their own."""

import os
import subprocess

from waggle.executor import Env

TIMEOUT_S = 3
BASICS = ("HOME", "USER", "LOGNAME", "SHELL", "PATH", "LANG", "TMPDIR")


def login_environment(start: Env) -> dict[str, str]:
    """`start` as the user's shell leaves it. Interactive too, because nvm and its kin live in the rc file."""
    if "SHELL" not in start:
        return dict(start)
    try:
        printed = subprocess.run(
            [start["SHELL"], "-l", "-i", "-c", r"printf '\0'; /usr/bin/env -0"],
            env=start,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT_S,
            start_new_session=True,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return dict(start)
    # What comes before the first NUL and after the last is the shell's own chatter.
    found = dict(entry.partition("=")[::2] for entry in os.fsdecode(printed).split("\0")[1:-1])
    # Some profiles set PATH from scratch, and must not hide a tool that the sidecar could already see.
    folders = os.pathsep.join([start.get("PATH", ""), found.get("PATH", "")]).split(os.pathsep)
    return {**start, **found, "PATH": os.pathsep.join(dict.fromkeys(filter(None, folders)))}
