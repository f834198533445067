"""Each workspace's set-up: the stored one, and a guess for a project that has none."""

import errno
import os
from pathlib import Path

from waggle.errors import BadInput
from waggle.git import fields, git
from waggle.runs.worktrees.site import Setup
from waggle.store import Store

_WORTH_COPYING = ("node_modules", ".venv", "venv", "vendor", ".env", ".env.local", ".env.test")
# A lock file, the folder that it fills, and the command that does so.
_INSTALLS = (
    ("package-lock.json", "node_modules", "npm ci"),
    ("pnpm-lock.yaml", "node_modules", "pnpm install --frozen-lockfile"),
    ("yarn.lock", "node_modules", "yarn install --frozen-lockfile"),
    ("uv.lock", ".venv", "uv sync --frozen"),
    ("poetry.lock", ".venv", "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"),
)
# A file, words in it, and the check that they point to.
_CHECKS = (
    ("package.json", b'"test"', "npm test"),
    *((name, b"pytest", "pytest") for name in ("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt")),
    *((name, b"", "pytest") for name in ("pytest.ini", "conftest.py", "tests/conftest.py")),
    ("Cargo.toml", b"", "cargo test --offline"),
    ("go.mod", b"", "go test ./..."),
)


class Setups:
    def __init__(self, store: Store) -> None:
        self._store = store

    def of(self, workspace_id: str) -> Setup | None:
        stored = self._store.value("SELECT setup FROM setups WHERE workspace_id = ?", workspace_id)
        return Setup.model_validate_json(stored) if stored else None

    def save(self, workspace_id: str, setup: Setup) -> None:
        if setup == Setup():
            self._store.change("DELETE FROM setups WHERE workspace_id = ?", workspace_id)
        else:
            self._store.change("INSERT OR REPLACE INTO setups VALUES (?, ?)", workspace_id, setup.model_dump_json())


def copyable(name: str, folder: Path, checkout: Path) -> str:
    """The path from the checkout's top of what the user, in `folder`, called `name`."""
    path = Path(os.path.normpath(folder / name))
    if checkout not in path.parents or ".git" in path.relative_to(checkout).parts:
        raise BadInput(f"{name} is not a part of the project; name a path inside {checkout}.")
    try:
        path.stat()
    except OSError as error:
        if error.errno == errno.ENAMETOOLONG:  # It has an explanation of its own.
            raise
        raise BadInput(f"There is no {path}; name an ignored file or folder that exists.") from None
    inside = str(path.relative_to(checkout))
    if not _ignored(path.parent, path.name):
        raise BadInput(f"Git does not ignore {inside}, so every worktree has it already; leave it out.")
    return inside


def suggest(checkout: Path) -> Setup:
    ignored = [Path(name) for name in _ignored(checkout, ".")]
    # A virtual environment may ignore its own contents, and not itself be ignored.
    found = {str(path) for each in ignored for path in (each, each.parent) if path.name in _WORTH_COPYING}
    copies = tuple(sorted(found))
    installs = {folder: install for lock, folder, install in _INSTALLS if (checkout / lock).exists()}
    commands = [install for folder, install in installs.items() if folder not in copies]
    checks = dict.fromkeys(check for name, words, check in _CHECKS if _holds(checkout / name, words))
    venv = next((name for name in (".venv", "venv") if name in copies or name in installs), None)
    verify = " && ".join(f"{venv}/bin/python -m pytest" if check == "pytest" and venv else check for check in checks)
    return Setup(copies=copies, command=" && ".join(commands) or None, verify=verify or None)


def _ignored(folder: Path, name: str) -> list[str]:
    """What git ignores at or under `name`."""
    if name != "." and git(folder, "check-ignore", "--", f"./{name}"):
        return [name]
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return fields(git(folder, "--literal-pathspecs", *listing, "--", name))


def _holds(path: Path, words: bytes) -> bool:
    return path.is_file() and words in (content := path.read_bytes()) and b"no test specified" not in content
