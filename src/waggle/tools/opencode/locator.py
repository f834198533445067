"""Where opencode is installed."""

from waggle.tools.locating import Cli, Locator

LOCATOR: Locator = Cli(
    "opencode",
    "npm install -g opencode-ai",
    folders=("~/.opencode/bin",),
    state_variables=("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"),
)
