"""From evidence to the live posterior and to final segments."""
