"""Work of several steps, and work that recurs. Every step is an ordinary supervised run."""
