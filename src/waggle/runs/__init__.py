"""The life of a run: its states, its processes and its log."""
