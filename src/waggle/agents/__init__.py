"""Waggle's own executors: personas and local models, with their tools and sub-agents."""
