"""Auto mode: the rules under which a task starts with no click, and the switch that stops all such work."""
