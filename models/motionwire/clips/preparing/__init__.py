"""Bring a clip to a model's channels, rate and scale."""
