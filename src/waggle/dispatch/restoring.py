"""Puts a backup in the store's place. It needs neither the sidecar nor a store that can be read."""

import contextlib
import fcntl
import sqlite3
from pathlib import Path

from waggle.client import launcher
from waggle.errors import Conflict
from waggle.settings import Home
from waggle.store.schema import checked_version, read_only
from waggle.wire import now


def check(backup: Path) -> None:
    checked_version(backup, remedy="name a file that `waggle backup` has made")


def restore(home: Home, backup: Path) -> Path | None:
    """Returns where the store that it replaces is kept."""
    home.create()
    draft = home.path / ".waggle.db.restored"
    with launcher.turn_to_start(home), home.lock.open("a") as lock:
        try:
            draft.unlink(missing_ok=True)
            draft.touch(mode=0o600)
            with read_only(backup) as source, contextlib.closing(sqlite3.connect(draft)) as copy:
                source.backup(copy)
            launcher.stop(home)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            kept = _set_aside(home.store)
            draft.replace(home.store)
        except BlockingIOError:
            raise Conflict("A sidecar still has the store open; run `waggle down`, and then this again.") from None
        except (OSError, sqlite3.Error) as error:
            raise Conflict(f"The backup could not be put in place ({error}); mend that and run this again.") from None
        finally:
            draft.unlink(missing_ok=True)
    return kept


def _set_aside(store: Path) -> Path | None:
    """With its log, which a crash leaves behind, and which SQLite would replay into the backup."""
    kept = store.with_name(f"replaced-{now():%Y%m%d-%H%M%S-%f}.db")
    for suffix in ("", "-wal", "-shm"):
        with contextlib.suppress(FileNotFoundError):
            Path(f"{store}{suffix}").rename(f"{kept}{suffix}")
    return kept if kept.exists() else None
