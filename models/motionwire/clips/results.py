"""What a clip model answers. `dataclasses.asdict` turns each into JSON's types."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Verdict:
    label: str | None
    """None for motion of no known class, or a broken sensor's. Then `reason` says which."""
    confidence: float
    """The best class's score, times the probability that the motion is of a known class."""
    scores: dict[str, float]
    """The calibrated probability of every class, given that the clip is of one of them."""
    reason: str | None = None
    """Why there is no label."""


@dataclass(frozen=True)
class Step:
    """One event of a pattern, placed in time."""

    event: str
    relation: str | None
    """How the step before stands to this one, such as "meets". None for the first."""
    start: float
    end: float
    """In a `Pattern`, shares of a typical clip's length. In a `Mark`, frames of the clip."""


@dataclass(frozen=True)
class Pattern:
    """A chain of events that speaks for a class."""

    words: str
    weight: float
    support: float
    """The share of the class's training clips that show it."""
    elsewhere: float
    """The share of the other training clips that show it."""
    steps: list[Step]


@dataclass(frozen=True)
class Mark:
    """Where a pattern occurs in one clip, in that clip's own frames. `end` is exclusive."""

    words: str
    weight: float
    start: int
    end: int
    channels: list[str]
    steps: list[Step]


@dataclass(frozen=True)
class Explanation:
    patterns: dict[str, list[Pattern]]
    """For each class, the most telling first."""
    basis: str
    """A sentence on how the patterns relate to the model's verdicts."""
    verdict: Verdict | None
    marks: list[Mark]
    """Where the clip shows its label's patterns. Empty if the patterns favour another class."""
