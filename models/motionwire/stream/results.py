"""What a session gives back. Frames are in the client's own numbering; ends are exclusive."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Segment(NamedTuple):
    """One finished action. It is given once and never changes."""

    index: int  # type: ignore[assignment]  # the protocol's name; it hides tuple.index
    label: str
    start: int
    end: int
    start_time: float
    """Seconds on the client's clock, or from the first frame where it sends no times."""
    end_time: float
    confidence: float
    primitive: int
    """The majority of the segment's Z path."""


class Update(NamedTuple):
    """The state at frame `ack - 1`, from no later frame."""

    ack: int
    label: str | None
    """None for background and for unknown motion."""
    confidence: float
    posterior: Mapping[str, float]
    """By action. What is missing from 1 is background."""
    primitive: int
    stage: int
    elapsed: float
    """Seconds since the action began."""
    progress: float
    boundary: float
    """The probability that an action has just begun."""
    segments: Sequence[Segment]
    """Those that became final with these frames."""
    counts: Mapping[str, int]
    """Final segments so far, by action."""
    notices: Sequence[str]
