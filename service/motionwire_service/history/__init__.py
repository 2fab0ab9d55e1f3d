"""Read sessions and their segments back from the store."""
