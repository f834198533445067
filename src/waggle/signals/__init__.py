"""WaggleDance: the protocol that agents speak, the one log that keeps it, and the feed that shows it."""
