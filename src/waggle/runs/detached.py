"""Starts a program so that it outlives the sidecar: by itself, or in a new terminal window."""

import contextlib
import shlex
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from waggle.errors import BadInput
from waggle.runs.invocation import Invocation
from waggle.tools.host import Host

WINDOW_S = 10
# Each with what precedes the program to run. The first two stand for the desktop's own choice.
_TERMINALS = {
    "xdg-terminal-exec": (),
    "x-terminal-emulator": ("-e",),
    "ptyxis": ("--",),
    "gnome-terminal": ("--",),
    "konsole": ("-e",),
    "xfce4-terminal": ("-x",),
    "ghostty": ("-e",),
    "kitty": (),
    "alacritty": ("-e",),
    "wezterm": ("start", "--"),
    "foot": (),
    "xterm": ("-e",),
}


def start(invocation: Invocation) -> int:
    try:
        return _spawn(invocation.argv, invocation).pid
    except OSError as error:
        raise BadInput(f"{invocation.program} cannot be started ({error.strerror}); see `waggle tools`.") from None


def start_in_window(invocation: Invocation, host: Host, scratch: Path) -> int | None:
    """The pid of the program itself. None if no window opened, and then the program has not run and will not."""
    if (opener := terminal_opener(host)) is None:
        return None
    # Most terminals hand the job to a server and exit, so the script reports the pid that the program will have.
    with tempfile.TemporaryDirectory(prefix="launch-", dir=scratch) as folder, contextlib.suppress(OSError):
        script, report = Path(folder, "waggle.command"), Path(folder, "pid")
        report.touch()
        script.write_text(f"#!/bin/sh\necho $$ > {shlex.quote(str(report))} && {invocation.shell_command('exec')}\n")
        script.chmod(0o700)
        terminal = _spawn([*opener, str(script)], invocation)
        deadline_s = time.monotonic() + WINDOW_S
        while not report.stat().st_size and not terminal.returncode and time.monotonic() < deadline_s:
            time.sleep(0.02)
        return int(report.read_text() or 0) or None
    return None


def terminal_opener(host: Host) -> list[str] | None:
    """The command that opens a window around the script that is appended to it, if there is a desktop."""
    known: dict[str, tuple[str, ...]] = {}
    if host.platform == "darwin" and not host.env.get("SSH_CONNECTION"):
        known = {"open": ("-a", "Terminal")}
    elif host.env.get("DISPLAY") or host.env.get("WAYLAND_DISPLAY"):
        chosen = host.env.get("TERMINAL")
        known = ({chosen: _TERMINALS.get(Path(chosen).name, ("-e",))} if chosen else {}) | _TERMINALS
    for name, options in known.items():
        if program := host.which(name, host.folders):
            return [str(program), *options]
    return None


def _spawn(argv: list[str], invocation: Invocation) -> subprocess.Popen[bytes]:
    null = subprocess.DEVNULL
    process = subprocess.Popen(
        argv, cwd=invocation.cwd, env=invocation.env, stdin=null, stdout=null, stderr=null, start_new_session=True
    )
    threading.Thread(target=process.wait, name="reaper", daemon=True).start()
    return process
