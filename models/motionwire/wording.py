"""How messages, terminals, pages and notebooks put things. `--help` imports it: no NumPy."""

from collections import Counter
from collections.abc import Mapping, Sequence

SHARED_SUBJECTS = (
    "one person may be on both sides of this split, so expect lower scores on new people"
)
HOW_TO_STREAM = "get one that streams from the same data with motionwire train --kind stream"
_PERCENT = (
    "accuracy",
    "f1",
    "precision",
    "recall",
    "mean_confidence",
    "calibration_error",
    "within_1",
    "exact",
    "sets_found",
    "sets_named",
    "percent",
)


def heading(name: str) -> str:
    """A column's or a score's name, in words."""
    return name.removesuffix("_s").removesuffix("_percent").replace("_", " ").replace("f1", "F1")


def score(name: str, value: object) -> str:
    """A value with the unit that its name implies."""
    if value is None and name.endswith("delay_s"):
        return "unknown"
    if not isinstance(value, float):
        return cell(value)
    if name.endswith("_s"):
        return f"{value:.2f} s"
    return f"{value:.1f}%" if name.endswith(_PERCENT) else f"{value:.2f}"


def cell(value: object, digits: int = 1) -> str:
    """A value as a table shows it."""
    if value is None:
        return "-"
    return f"{value:.{digits}f}" if isinstance(value, float) else str(value)


def listed(names: Sequence[str], most: int = 8) -> str:
    """The first few names, for a message."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def totals(counts: Mapping[str, int]) -> str:
    """As in "3 squat, 1 wave", the most frequent first."""
    return ", ".join(f"{count} {label}" for label, count in Counter(counts).most_common() if count)


def workout(counts: Sequence[int]) -> str:
    """From each set's count, as in "18 repetitions in 2 sets"."""
    if not counts:
        return "no repetitions"
    return f"{counted(sum(counts), 'repetition')} in {counted(len(counts), 'set')}"


def verdict(label: str | None, confidence: float, reason: str | None) -> str:
    return f"no label ({reason})" if label is None else f"{label} ({confidence:.0%})"
