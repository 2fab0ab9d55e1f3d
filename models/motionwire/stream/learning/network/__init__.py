"""Learn the network's evidence from augmented scenes."""
