"""Where Waggle keeps its files, and the variables that steer it. Every command imports this, so it stays light."""

import os
import sys
from pathlib import Path

from waggle.errors import BadInput

DEFAULT_PORT = 3333
STARTING_VARIABLES = (
    *("HOME", "USER", "LOGNAME", "SHELL", "PATH", "LANG", "TMPDIR"),
    *("WAGGLE_PORT", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "XDG_CACHE_HOME"),
)
"""All that a sidecar inherits from a tool whose hook or MCP relay starts it."""
_UNINSTALLED = "Waggle has been uninstalled. This file keeps a tool that is still open from starting it again.\n"


class Home:
    """One user's state, served by one sidecar."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = (path or Path(os.environ.get("WAGGLE_HOME") or "~/.waggle")).expanduser().resolve()
        self.config = self.path / "config.toml"
        self.store = self.path / "waggle.db"
        self.token = self.path / "token"
        self.team_token = self.path / "team-token"
        self.address = self.path / "sidecar.json"
        self.socket = self.path / "sidecar.sock"
        self.lock = self.path / "sidecar.lock"
        self.start_lock = self.path / "start.lock"
        self.log = self.path / "sidecar.log"
        self.cache = self.path / "cache"
        self.hooks = self.path / "hooks"
        self.worktrees = self.path / "worktrees"
        self.stopped = self.path / "auto.stopped"
        self.login_service = self.path / "login-service"
        """A link to it, since where it lies depends on variables that the next shell may not have."""
        # `hook.py` imports nothing of ours, so it knows these names too.
        self.hook_socket = self.path / "hook.sock"
        self.paused = self.path / "paused"
        self.spool = self.path / "spool"
        self._was_in_use = self.is_in_use

    @property
    def is_uninstalled(self) -> bool:
        """The mark is text in `paused`, so it silences hooks too, and `waggle up` clears both at once."""
        try:
            return self.paused.stat().st_size > 0
        except OSError:
            return False

    @property
    def is_in_use(self) -> bool:
        return os.path.isdir(self.path) and not self.is_uninstalled

    @property
    def is_withdrawn(self) -> bool:
        """Whether Waggle was uninstalled under this process, which must then not bring it back."""
        return self._was_in_use and not self.is_in_use

    def mark_uninstalled(self) -> None:
        self.paused.write_text(_UNINSTALLED)

    def take_into_use(self) -> None:
        self.create()
        if self.is_uninstalled:
            self.paused.write_text("")
        self._was_in_use = True

    def hook_seen(self, tool_id: str) -> Path:
        """An empty file whose modification time is when the tool's hook last reached the sidecar."""
        return self.hooks / f"{tool_id}.seen"

    def create(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.chmod(0o700)
        except OSError as error:
            raise BadInput(f"Cannot use {self.path} ({error.strerror}); set WAGGLE_HOME to a folder you own.") from None


def own_python() -> str:
    """For other programs' files. A venv has `python` whichever version it is rebuilt with, but not `python3.14`."""
    plain = os.path.join(os.path.dirname(sys.executable), "python")
    return plain if sys.prefix != sys.base_prefix and os.path.exists(plain) else sys.executable


def write_private(path: Path, text: str) -> None:
    """Replace `path` in one step with a file that only its owner can read."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8") as file:
        file.write(text)
    draft.replace(path)


def chosen_port() -> int | None:
    """The port that the user asked for, if they did."""
    text = os.environ.get("WAGGLE_PORT", "").strip()
    if not text:
        return None
    if not text.isdecimal() or int(text) > 65535:
        raise BadInput(f"WAGGLE_PORT is {text!r}; set it to a number up to 65535, or to 0 for any free port.")
    return int(text)
