"""Workspaces, their frames, and search over them."""
