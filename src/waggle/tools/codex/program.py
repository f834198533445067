"""The Codex that this adapter knows."""

from waggle.tools.probing import Program

PROGRAM = Program(
    name="Codex",
    command="codex",
    install="npm install -g @openai/codex",
    login="codex login",
    oldest=(0, 170, 0),  # The oldest on which the permission profile was tested.
    newest=(0, 182, 0),
)
