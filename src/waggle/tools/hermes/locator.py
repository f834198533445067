"""Where Hermes is installed."""

from waggle.tools.locating import Cli, Locator

LOCATOR: Locator = Cli(
    "hermes",
    "curl -fsSL https://hermes-agent.nousresearch.com/install.sh | bash",
    folders=("~/.hermes/hermes-agent/venv/bin", "$LOCALAPPDATA/hermes/hermes-agent/venv/Scripts"),
    state_variables=("HERMES_HOME",),
    # `--version` checks for updates. Given a revision it asks through git, which is then allowed no network (0.19.0).
    quiet={"HERMES_REVISION": "unknown", "GIT_ALLOW_PROTOCOL": "file"},
)
