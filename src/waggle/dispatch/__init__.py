"""From a task to a run: proposals and their confirmation."""
