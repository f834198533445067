"""The OpenClaw that this adapter knows."""

from waggle.tools.probing import Program

PROGRAM = Program(
    name="OpenClaw",
    command="openclaw",
    install="npm install -g openclaw",
    login="openclaw configure",
    oldest=(2026, 9, 6),
    newest=(2026, 9, 6),
)
