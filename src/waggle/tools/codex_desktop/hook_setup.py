"""The app reads the Codex CLI's files, so one install serves both."""

from waggle.tools.codex.hook_setup import HOOK_SETUP

__all__ = ["HOOK_SETUP"]
