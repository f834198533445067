"""OpenAI's Codex CLI."""

from waggle.tools.codex.adapter import Codex

__all__ = ["Codex"]
