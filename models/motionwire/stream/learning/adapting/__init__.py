"""Fit a trained stream model to one person, with none of its training data."""
