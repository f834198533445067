"""Taps the user on the shoulder, where the desktop has a way to."""

import contextlib
import html
import shutil
import subprocess
import threading

from waggle.executor import Env
from waggle.tools.environment import search_path
from waggle.wire import one_line

_APPLESCRIPT = ("on run {heading, body}", "display notification body with title heading", "end run")


def notify(env: Env, heading: str, body: str) -> None:
    """The texts travel as arguments and never as a script."""
    heading, body = f"Waggle: {one_line(heading, 80)}", one_line(body.replace("\0", ""), 200)
    if program := shutil.which("notify-send", path=search_path(env)):
        argv = [program, "--app-name=Waggle", "--", heading, html.escape(body, quote=False)]
    elif program := shutil.which("osascript", path=search_path(env)):
        argv = [program, *(part for line in _APPLESCRIPT for part in ("-e", line)), heading, body]
    else:
        return

    def send() -> None:
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)

    threading.Thread(target=send, name="notify", daemon=True).start()
