"""Layer 5: one handler for each kind of Python expression and statement."""
