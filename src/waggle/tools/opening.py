"""How a terminal tool is opened for a person, with a first prompt."""

from pathlib import Path
from typing import Protocol

from waggle.executor import Env
from waggle.tools.routes import Address


class Opener(Protocol):
    def arguments(self, prompt: str, file: Path) -> list[str]:
        """Those that begin a session with `prompt`, and bring the text of `file` before the model as it stands.

        Anyone on the machine can read a command line, so the text itself is not on it.
        """

    def address(self, folder: Path, env: Env) -> Address:
        """Where the model requests of a session that began in `folder` would go."""


def asking_to_read(prompt: str, file: Path) -> str:
    """For a tool that cannot attach a file from outside the project."""
    return f"{prompt} First read the file `{file}`, which says what the goal is and how far it got."
