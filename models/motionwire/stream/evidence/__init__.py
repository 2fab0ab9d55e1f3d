"""From frames to the log likelihood of each mode: features, Kalman filters and a network."""
