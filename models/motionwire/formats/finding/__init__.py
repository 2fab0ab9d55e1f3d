"""Find the recordings among a path's files, and what is known of each."""
