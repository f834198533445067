"""The task of whoever is handed a session. It names the session, which lets a later handoff go back to it."""

import re

_TASK = re.compile(r"Go on with the work of session (\S+), which Waggle hands to you\.")


def taking_over(session_id: str) -> str:
    """A task does not pass the gate, so it quotes nothing."""
    return f"Go on with the work of session {session_id}, which Waggle hands to you."


def session_taken_over(task: str) -> str | None:
    return found[1] if (found := _TASK.match(task)) else None
