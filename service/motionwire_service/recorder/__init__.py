"""Record labelled training data from a live source: what to do, the keys, and the file."""
