"""Opens Codex, whose sandbox lets it read a file anywhere without asking."""

from pathlib import Path

from waggle.executor import Env
from waggle.tools.codex.dialect import DIALECT
from waggle.tools.opening import Opener, asking_to_read
from waggle.tools.routes import Address


class CodexOpener:
    def arguments(self, prompt: str, file: Path) -> list[str]:
        return [asking_to_read(prompt, file)]

    def address(self, folder: Path, env: Env) -> Address:
        return DIALECT.address({}, env)


OPENER: Opener = CodexOpener()
