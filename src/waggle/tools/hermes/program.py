"""The Hermes that this adapter knows."""

from waggle.tools.probing import Program

PROGRAM = Program(
    name="Hermes",
    command="hermes",
    install="curl -fsSL https://hermes-agent.nousresearch.com/install.sh | bash",
    login="hermes model",
    oldest=(0, 19, 0),
    newest=(0, 19, 0),
)
