"""Where OpenClaw is installed."""

from waggle.tools.locating import Cli, Locator

LOCATOR: Locator = Cli(
    "openclaw", "npm install -g openclaw", folders=("~/.openclaw/bin",), state_variables=("OPENCLAW_STATE_DIR",)
)
