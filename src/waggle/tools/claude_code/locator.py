"""Where Claude Code is installed."""

from waggle.tools.claude_code.program import PROGRAM
from waggle.tools.locating import Cli, Locator

LOCATOR: Locator = Cli(PROGRAM.command, PROGRAM.install, folders=("~/.claude/local",))
