"""The Agent Client Protocol, for any agent that speaks it. It carries a conversation and enforces nothing."""

from waggle.tools.acp.agent import Agent
from waggle.tools.acp.conversation import Conversation, opening

__all__ = ["Agent", "Conversation", "opening"]
