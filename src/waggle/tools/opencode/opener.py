"""Opens opencode, which asks the person before it reads a file outside the project."""

import os
from pathlib import Path

from waggle.executor import Env
from waggle.tools.opencode.dialect import DIALECT
from waggle.tools.opening import Opener, asking_to_read
from waggle.tools.routes import Address

_PROJECT_FILES = ("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")


class OpencodeOpener:
    def arguments(self, prompt: str, file: Path) -> list[str]:
        return ["--prompt", asking_to_read(prompt, file)]

    def address(self, folder: Path, env: Env) -> Address:
        """Only opencode knows how a project's configuration merges with the user's."""
        overridden = any(os.path.exists(above / name) for above in (folder, *folder.parents) for name in _PROJECT_FILES)
        return Address() if overridden else DIALECT.address({}, env)


OPENER: Opener = OpencodeOpener()
