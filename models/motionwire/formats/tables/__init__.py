"""Tables of text: their dialect, cells, columns, times and rows, and how they are written."""

from motionwire.formats.tables.writing import write

__all__ = ["write"]
