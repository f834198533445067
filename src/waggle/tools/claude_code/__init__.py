"""Anthropic's Claude Code."""

from waggle.tools.claude_code.adapter import ClaudeCode

__all__ = ["ClaudeCode"]
