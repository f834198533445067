"""The Claude Code that this adapter knows."""

from waggle.tools.probing import Program

PROGRAM = Program(
    name="Claude Code",
    command="claude",
    install="npm install -g @anthropic-ai/claude-code",
    login="claude auth login",
    oldest=(2, 1, 248),  # The first with `client_composed`, without which `@file` uploads the file.
    newest=(2, 1, 361),
)
