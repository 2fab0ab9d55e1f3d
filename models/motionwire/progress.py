"""How long jobs report to their caller."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with what is being done and the share of the whole job that is finished, 0 to 1."""
Warn = Callable[[str], None]
"""Called with each warning."""


def unheard(warning: str) -> None:
    """Pass no warning on."""


def silent(step: str, done: float) -> None:
    """Report nothing."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """The reporter for a sub-job that fills `start` to `end` of the whole."""
    return lambda step, done: progress(step, start + done * (end - start))
