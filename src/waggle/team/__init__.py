"""A sidecar's part in a team, and what it says to the hub."""
