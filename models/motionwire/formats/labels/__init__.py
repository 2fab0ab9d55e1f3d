"""Label files: parse them, attach them to frames, and write them."""

from motionwire.formats.labels.attaching import write

__all__ = ["write"]
