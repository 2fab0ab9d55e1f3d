"""What a session gives back. Frames are in the client's own numbering; ends are exclusive."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

LABEL_SLACK_SECONDS = 1.0  # people label the ends of a set loosely


class Set(NamedTuple):
    """Repetitions of one exercise, with no long rest between them."""

    index: int  # type: ignore[assignment]  # the protocol's name; it hides tuple.index
    label: str
    count: int  # type: ignore[assignment]  # likewise
    start: int
    end: int
    start_time: float
    end_time: float
    rest: float | None
    """Seconds since the set before ended. None for the first."""
    confidence: float
    """The probability that its label is right."""


class Repetition(NamedTuple):
    """How one repetition was done."""

    duration: float
    """Seconds."""
    out: float
    """Seconds from its start to the farthest point."""
    back: float
    range: float
    """How far it went, where the mean of its set's first three is 1."""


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
    repetition: Repetition | None = None
    """From a model that counts."""
    set: Set | None = None
    """That of a repetition, up to and with it."""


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
    set: Set | None = None
    """The one that is under way, for a model that counts. None at rest."""


def belongs_to(segment: Segment, start: int, end: int, rate: float) -> bool:
    """Whether a repetition is one of the set that was labelled on these frames."""
    slack = LABEL_SLACK_SECONDS * rate
    return start - slack <= (segment.start + segment.end) / 2 < end + slack


def sets_of(segments: Iterable[Segment]) -> list[Set]:
    """The sets that these repetitions make, each as of its last."""
    return list({each.set.index: each.set for each in segments if each.set}.values())
