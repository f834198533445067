"""The opencode that this adapter knows."""

from waggle.tools.probing import Program

PROGRAM = Program(
    name="opencode",
    command="opencode",
    install="npm install -g opencode-ai",
    login="opencode auth login",
    oldest=(1, 19, 5),
    newest=(1, 19, 6),
)
