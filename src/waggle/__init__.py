"""Waggle: a local control plane over the AI agents you already own."""

__version__ = "0.1.0"
