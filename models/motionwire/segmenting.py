"""Segment a recording that comes in pieces, so that memory does not grow with its frames."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain
from typing import TYPE_CHECKING

import numpy as np

from motionwire.arrays import Floats
from motionwire.errors import DataError
from motionwire.signals.recording import Recording
from motionwire.signals.timing import longest_pause
from motionwire.stream.results import Segment

if TYPE_CHECKING:
    from motionwire.stream.model import StreamModel


@dataclass(frozen=True)
class Segmented:
    name: str
    segments: list[Segment] = field(default_factory=list)
    gaps: list[int] = field(default_factory=list)
    """The first frame after each hole in the signal, or step back of its clock."""
    frames: int = 0
    notices: list[str] = field(default_factory=list)
    rewinds: dict[int, float] = field(default_factory=dict)
    """By frame, the seconds that the clock lost where it stepped back."""

    def spans(self) -> list[tuple[str, float, float]]:
        """Each segment's label and times, on a clock that never steps back, as label files need."""
        frames, lost = list(self.rewinds), [0.0, *accumulate(self.rewinds.values())]
        shifts = (lost[bisect_right(frames, segment.start)] for segment in self.segments)
        return [
            (segment.label, segment.start_time + shift, segment.end_time + shift)
            for segment, shift in zip(self.segments, shifts, strict=True)
        ]


def follow(model: "StreamModel", pieces: Iterable[Recording]) -> Segmented:
    """Push the consecutive pieces of one recording through one session."""
    pieces = iter(pieces)
    if (first := next(pieces, None)) is None:
        raise DataError("there are no frames to segment")
    try:
        session = model.session(first.channels, first.rate, units=first.units, layout=first.layout)
    except DataError as error:
        raise DataError(f"{first.name}: {error}") from error
    found = Segmented(first.name)
    last_time: Floats = np.empty(0)
    last_heard = last_time
    for piece in chain([first], pieces):
        numbers = session.next + np.arange(len(piece))
        times = numbers / first.rate if piece.times is None else piece.times
        steps, last_time = _steps(last_time, times)
        lost = 1 / first.rate - steps[steps < 0]
        found.rewinds.update(zip(numbers[steps < 0].tolist(), lost.tolist(), strict=True))
        # Frames with no value at all are as much a hole as frames that never came.
        heard = np.isfinite(piece.frames).any(axis=1)
        steps, last_heard = _steps(last_heard, times[heard])
        found.gaps.extend(
            numbers[heard][(steps < 0) | (steps > longest_pause(first.rate))].tolist()
        )
        update = session.push(piece.frames, piece.times)
        found.segments.extend(update.segments)
        found.notices.extend(update.notices)
    found.segments.extend(session.end())
    return replace(found, frames=session.next)


def _steps(last: Floats, times: Floats) -> tuple[Floats, Floats]:
    """The step to each of `times`, and the new `last`: one time, or none before the first."""
    clock = np.concatenate([last, times])
    return np.diff(clock, prepend=clock[:1])[len(last) :], clock[-1:]
