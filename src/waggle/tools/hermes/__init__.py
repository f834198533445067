"""Nous Research's Hermes Agent."""

from waggle.tools.tool import Tool

TOOL = Tool("hermes", "Hermes Agent", __name__, rank=6)
