"""Label files: parse them, attach them to frames, and write them."""

from motionwire.formats.labels.writing import write

__all__ = ["write"]
