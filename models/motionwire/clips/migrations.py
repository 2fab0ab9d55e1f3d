"""Bring the packed parts of an earlier format up to today's. The files stay as they are."""

from typing import Any


def from_format_1(parts: dict[str, Any]) -> dict[str, Any]:
    """Format 1 took a hand for plain channels, named every clip, and stored no stand-in."""
    fields = parts["fields"]
    normaliser = _with_fields(fields["normaliser"], hands=None)
    return _with_fields(parts, normaliser=normaliser, stand_in=None, faults=None, verifier=None)


def _with_fields(packed: dict[str, Any], **fields: Any) -> dict[str, Any]:
    return packed | {"fields": packed["fields"] | fields}
