"""The MCP server that agents start, and its place in their configuration."""

import click


@click.group()
def mcp() -> None:
    """Let any agent recall and remember over MCP."""
