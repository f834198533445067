"""Where Hermes is installed."""

from waggle.tools.locating import Cli, Locator

LOCATOR: Locator = Cli(
    "hermes",
    "curl -fsSL https://hermes-agent.nousresearch.com/install.sh | bash",
    folders=("~/.hermes/hermes-agent/venv/bin", "$LOCALAPPDATA/hermes/hermes-agent/venv/Scripts"),
    state_variables=("HERMES_HOME",),
    # `--version` checks for updates, except on Termux (0.19.0). Should that change, git at least cannot fetch.
    quiet={"TERMUX_VERSION": "1", "HERMES_TERMUX_DISABLE_FAST_CLI": "0", "GIT_ALLOW_PROTOCOL": "file"},
)
