"""Opens Claude Code with a file attached. It takes no `@file` or `/command` from what an attachment holds."""

from pathlib import Path

from waggle.executor import Env
from waggle.tools.claude_code import route, settings
from waggle.tools.claude_code.dialect import DIALECT
from waggle.tools.config_files import BadConfig
from waggle.tools.opening import Opener
from waggle.tools.routes import Address, agreed


class ClaudeOpener:
    def arguments(self, prompt: str, file: Path) -> list[str]:
        return [f'{prompt} The goal, and how far it got, are in @"{file}"']

    def address(self, folder: Path, env: Env) -> Address:
        """The project's settings count only once the person trusts the folder, which Waggle cannot foresee."""
        try:
            in_project = route.session_destination(settings.session_env(env, folder, settings.MANAGED_DIR))
        except BadConfig:
            return Address()
        return agreed([DIALECT.address({}, env), in_project])


OPENER: Opener = ClaudeOpener()
