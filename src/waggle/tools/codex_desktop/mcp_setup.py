"""The app reads the Codex CLI's `config.toml`, so one entry serves both."""

from waggle.tools.codex.mcp_setup import MCP_SETUP

__all__ = ["MCP_SETUP"]
