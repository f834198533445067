"""Where the Codex CLI is installed."""

from waggle.tools.codex.program import PROGRAM
from waggle.tools.locating import Cli, Locator

LOCATOR: Locator = Cli(PROGRAM.command, PROGRAM.install, state_variables=("CODEX_HOME",))
