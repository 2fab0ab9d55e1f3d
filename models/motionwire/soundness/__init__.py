"""Keep what a broken sensor recorded out of what a model learns."""
