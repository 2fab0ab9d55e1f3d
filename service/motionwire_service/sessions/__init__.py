"""Live sessions: their state, the connections that feed it, and its commits to the store."""
