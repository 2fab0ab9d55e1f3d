"""Live sessions: a state state with no I/O, its commits, and what others may read of it."""
