"""A parser for each kind of file, and what devices' exports mean."""
