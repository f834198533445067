"""Which executor should take a task, and why."""
