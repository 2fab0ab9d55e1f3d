"""What a label file holds."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class LabelSpan:
    label: str
    start: float
    end: float
    place: str
    """Where its file has it, for messages."""
    file: str = ""
    """The recording that it belongs to, if the label file says."""
    tier: str = ""


@dataclass(frozen=True)
class LabelFile:
    name: str
    format: str
    spans: Sequence[LabelSpan]
    in_frames: bool = False
    """Otherwise in seconds, but for Label Studio, which uses the time column's own numbers."""
    notes: Sequence[str] = ()
