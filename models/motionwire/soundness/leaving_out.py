"""Cut the stretches with faults out of recordings, and say so."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from motionwire import wording
from motionwire.arrays import Mask
from motionwire.scoring.metrics import runs
from motionwire.signals.recording import Interval, Recording

MOST_BROKEN, MOST_MISSING = 0.2, 0.5  # of a take, for the rest of it to be kept
MOST_CHANNELS, MOST_WARNINGS = 6, 5
FROZEN = "the values have stopped changing"


class Fault(NamedTuple):
    start: int
    end: int
    channels: Sequence[str]
    cause: str
    is_missing: bool = False
    """Missing values teach nothing wrong, unless they are most of a take."""


class Sound(NamedTuple):
    recordings: list[Recording]
    """Those that had no fault, and the sound pieces of the others."""
    shown: Counter[str]
    """The number of takes, by label."""
    lost: Counter[str]
    causes: list[str]
    """One for each recording that lost anything."""

    @property
    def warnings(self) -> list[str]:
        first, more = self.causes[:MOST_WARNINGS], len(self.causes) - MOST_WARNINGS
        rest = [f"The same goes for {wording.counted(more, 'more recording')}"] if more > 0 else []
        return [f"left out what a broken sensor recorded. {cause}" for cause in (*first, *rest)]

    def refusal(self, labels: Sequence[str]) -> str:
        which = wording.listed(sorted(labels))
        return f"too few takes of {which} are sound to learn from. {self.causes[0]}"


def without(recordings: Sequence[Recording], faults: Sequence[Sequence[Fault]]) -> Sound:
    """`faults` has each recording's own."""
    sound = Sound([], Counter(), Counter(), [])
    for recording, own in zip(recordings, faults, strict=True):
        sound.shown.update(take.label for take in takes_in(recording))
        left_out, spoiled = _left_out(recording, own)
        sound.lost.update(take.label for take in spoiled)
        if left_out.any():
            sound.causes.append(_worded(recording, own, left_out))
            sound.recordings.extend(recording.cut(a, b) for a, b in stretches(~left_out))
        else:
            sound.recordings.append(recording)
    return sound


def takes_in(recording: Recording) -> list[Interval]:
    """A clip is one take."""
    whole = [Interval(recording.label, 0, len(recording))] if recording.label else []
    return [take for take in whole or recording.intervals if take.end > take.start]


def stretches(holds: Mask) -> list[tuple[int, int]]:
    """The start and end of each run of frames in which it holds."""
    return [(start, end) for held, start, end in runs(holds.astype(int)).tolist() if held]


def _left_out(recording: Recording, faults: Sequence[Fault]) -> tuple[Mask, list[Interval]]:
    """(time,) whether each frame is, and the takes that are left out whole."""
    broken, missing = np.zeros((2, len(recording)), bool)
    for fault in faults:
        (missing if fault.is_missing else broken)[fault.start : fault.end] = True
    most = 0 if recording.label else MOST_BROKEN  # each piece of a clip would pass for a take
    spoiled = [
        take
        for take in (takes_in(recording) if faults else ())
        if broken[take.start : take.end].mean() > most
        or missing[take.start : take.end].mean() > MOST_MISSING
    ]
    for take in spoiled:
        broken[take.start : take.end] = True
    return broken, spoiled


def _worded(recording: Recording, faults: Sequence[Fault], left_out: Mask) -> str:
    """The fault that cost the most, with all the channels that had it then."""
    worst = max(faults, key=lambda fault: left_out[fault.start : fault.end].sum())
    alike = (f for f in faults if f.start < worst.end and worst.start < f.end)
    names = dict.fromkeys(name for f in alike if f.cause == worst.cause for name in f.channels)
    edges = recording.frame_edges - recording.frame_edges[0]
    start, end = edges.take([worst.start, worst.end], mode="clip")
    channels = wording.listed(list(names), MOST_CHANNELS)
    return f"{recording.name}, {start:.1f} to {end:.1f} s, {channels}: {worst.cause}"
