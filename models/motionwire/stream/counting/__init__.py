"""Count repetitions from the person's own motion."""
