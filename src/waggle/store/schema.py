"""Creates the store or brings it up to date. A store that it cannot vouch for is refused and left as it is."""

import sqlite3
from contextlib import closing
from pathlib import Path

from waggle.errors import Unavailable

APPLICATION_ID = int.from_bytes(b"WGGL")
MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))


def prepare(path: Path) -> None:
    if path.exists():
        _migrate(path, checked_version(path, "`waggle restore` a backup, or move it away to start afresh"))
        return
    # Built aside and then renamed, so that an empty file under the real name always means damage.
    draft = path.with_name(f".{path.name}.new")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    _migrate(draft, 0)
    draft.replace(path)


def read_only(path: Path) -> closing[sqlite3.Connection]:
    # Even a read-only connection creates the log's side files, unless it is told that nothing can change.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    return closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True))


def checked_version(path: Path, remedy: str) -> int:
    def damaged(cause: str) -> Unavailable:
        return Unavailable(f"{path} is damaged ({cause}) and is untouched; {remedy}.")

    try:
        with read_only(path) as db:
            (application_id,) = db.execute("PRAGMA application_id").fetchone()
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > len(MIGRATIONS):
                raise Unavailable(f"{path} was written by a newer Waggle and is untouched; upgrade Waggle to open it.")
            (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        raise damaged(str(error)) from None
    if application_id != APPLICATION_ID or version < 1:
        raise damaged("it is not a Waggle store")
    if verdict != "ok":
        raise damaged(verdict.splitlines()[-1])
    return int(version)


def _migrate(path: Path, version: int) -> None:
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        for number, migration in enumerate(MIGRATIONS[version:], start=version + 1):
            db.executescript(
                f"BEGIN; {migration.read_text()}"
                f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {number}; COMMIT"
            )
        db.execute("PRAGMA journal_mode = WAL")
