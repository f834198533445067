"""What happens when a tool's hook fires: the event is captured, and the session is told what it should know."""
