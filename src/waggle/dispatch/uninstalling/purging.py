"""Deleting memory. `WAGGLE_HOME` may be a folder with other things in it, so only what Waggle names goes."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from waggle.client import launcher
from waggle.config import Config, read_toml
from waggle.dispatch.uninstalling.step import Done
from waggle.errors import Conflict, WaggleError
from waggle.settings import Home
from waggle.tools.editing.change import remove_if_empty

LEAVING_S = 60
MAX_NAMED = 10
_FILES = (
    r"token|team-token|auto\.stopped|login-service|(sidecar|start)\.lock|(sidecar|hook|commands)\.sock"
    r"|sidecar\.(json|log|log\.1)"
)
_DRAFTS = r"\.waggle\.db\.(new|restored)|\.(token|team-token|sidecar\.json)\.\d+"
_OURS = {
    ".": rf"(waggle|workflows|replaced-[\d-]+)\.db(-wal|-shm|-journal)?|{_FILES}|{_DRAFTS}",
    "cache": r"[0-9a-f]{32}\.vscdb",
    "handoffs": r"[0-9a-f]{16}\.md",
    # An install record goes with its entries, and is needed for as long as they are there.
    "hooks": r"[\w-]+\.(seen|declined)",
    "spool": r"\d+-\d+(\.json)?|\.tried",
    "worktrees": r"\.[0-9a-f]{16}\.json\.\d+",
}


def has_been_used(home: Home) -> bool:
    """If not, a file called `token` or `config.toml` there is somebody else's."""
    return home.store.exists() or home.lock.exists()


def leave_team(home: Home) -> None:
    home.stopped.touch()  # A sidecar that is started for this must take up no schedule and no task.
    try:
        sidecar = launcher.ensure(home, may_start=True)
        launcher.ask(home, sidecar, "DELETE", "/api/team", timeout_s=LEAVING_S)
    except WaggleError as error:
        cause = re.split(r"[;.] |\.$", str(error))[0]
        raise Conflict(f"The hub was not told ({cause}); ask an admin to revoke this machine.") from None


def purge(home: Home) -> Done:
    if has_been_used(home):
        # The lock goes last: while it is there, a second attempt still knows the folder for ours.
        for path in sorted(_own_files(home), key=lambda path: path == home.lock):
            path.unlink(missing_ok=True)
    home.start_lock.unlink(missing_ok=True)
    remove_if_empty([home.path / folder for folder in _OURS if folder != "."])
    if others := sorted(path.name for path in home.path.iterdir() if path != home.paused):
        names = ", ".join(others[:MAX_NAMED]) + (" and more" if len(others) > MAX_NAMED else "")
        return Done(note=f"The folder stays, with {names}.")
    home.paused.unlink(missing_ok=True)
    remove_if_empty([home.path])
    return Done()


def _own_files(home: Home) -> Iterator[Path]:
    with contextlib.suppress(WaggleError):
        read_toml(home.config, Config)  # It refuses a key that is not Waggle's.
        yield home.config
    for folder, names in _OURS.items():
        yield from (
            path for path in (home.path / folder).glob("*") if re.fullmatch(names, path.name) and not path.is_dir()
        )
