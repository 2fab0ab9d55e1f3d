"""Take a broken sensor's values out of recordings, and say so.

They become missing, as in a session. A stretch goes whole only if too little is left of it.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from motionwire import wording
from motionwire.arrays import Mask
from motionwire.scoring.metrics import runs
from motionwire.signals.recording import Interval, Recording

CUT_SHARE = 0.5  # of the channels: where so many are broken, the frames go whole
MOST_BROKEN, MOST_MISSING = 0.2, 0.5  # of a take, for the rest of it to be kept
MOST_CHANNELS, MOST_WARNINGS = 6, 5
FROZEN = "the values have stopped changing"
UNCOUNTED = ". Its true count is not used"


class Fault(NamedTuple):
    start: int
    end: int
    columns: Sequence[int]
    share: float
    """Of the channels that are learned from."""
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


def without(
    recordings: Sequence[Recording], faults: Sequence[Sequence[Fault]], background: Sequence[str]
) -> Sound:
    """`faults` has each recording's own. What has a `background` label is no take."""
    sound = Sound([], Counter(), Counter(), [])
    for recording, own in zip(recordings, faults, strict=True):
        takes = [take for take in takes_in(recording) if not is_among(take.label, background)]
        sound.shown.update(take.label for take in takes)
        cut, spoiled = _to_cut(recording, takes, own)
        sound.lost.update(take.label for take in spoiled)
        costly = [f for f in own if not f.is_missing or cut[f.start : f.end].any()]
        if not costly:
            sound.recordings.append(recording)
            continue
        blanked = replace(recording, frames=recording.frames.copy())
        for fault in own:
            blanked.frames[fault.start : fault.end, fault.columns] = np.nan
        pieces = _pieces(blanked, takes, cut)
        uncounted = recording.count is not None and all(each.count is None for each in pieces)
        sound.causes.append(_worded(recording, costly, cut) + (UNCOUNTED if uncounted else ""))
        sound.recordings.extend(pieces)
    return sound


def takes_in(recording: Recording) -> list[Interval]:
    """A clip is one take."""
    whole = [Interval(recording.label, 0, len(recording))] if recording.label else []
    return [take for take in whole or recording.intervals if take.end > take.start]


def is_among(label: str, labels: Sequence[str]) -> bool:
    return label.casefold() in map(str.casefold, labels)


def stretches(holds: Mask) -> list[tuple[int, int]]:
    """The start and end of each run of frames in which it holds."""
    return [(start, end) for held, start, end in runs(holds.astype(int)).tolist() if held]


def _to_cut(
    recording: Recording, takes: list[Interval], faults: Sequence[Fault]
) -> tuple[Mask, list[Interval]]:
    """(time,) whether each frame goes whole, and the takes that do."""
    shares, missing = np.zeros(len(recording)), np.zeros(len(recording), bool)
    for fault in faults:
        if fault.is_missing:
            missing[fault.start : fault.end] = True
        else:
            shares[fault.start : fault.end] += fault.share
    cut = shares > CUT_SHARE - 1e-9
    # A clip's frozen end may be mere padding.
    most = MOST_MISSING if recording.label else MOST_BROKEN
    if recording.label and cut.any():  # each piece of a clip would pass for a take
        start, end = max(stretches(~cut), key=lambda span: span[1] - span[0], default=(0, 0))
        cut[:start] = cut[end:] = True
    spoiled = [
        take
        for take in (takes if faults else ())
        if cut[take.start : take.end].mean() > most
        or missing[take.start : take.end].mean() > MOST_MISSING
    ]
    for take in spoiled:
        cut[take.start : take.end] = True
    return cut, spoiled


def _pieces(recording: Recording, takes: list[Interval], cut: Mask) -> list[Recording]:
    """A true count stays with the piece that has all that was counted, if there is one."""
    if not cut.any():
        return [recording]
    counted = [take for take in recording.intervals if recording.label or take in takes] or takes
    first, last = (counted[0].start, counted[-1].end) if counted else (0, len(recording))
    return [
        replace(recording.cut(a, b), count=recording.count if a <= first and last <= b else None)
        for a, b in stretches(~cut)
    ]


def _worded(recording: Recording, faults: Sequence[Fault], cut: Mask) -> str:
    """The fault that cost the most, with all the channels that had it then."""
    worst = max(faults, key=lambda f: (cut[f.start : f.end].sum(), f.end - f.start))
    alike = (f for f in faults if f.start < worst.end and worst.start < f.end)
    columns = sorted({column for f in alike if f.cause == worst.cause for column in f.columns})
    edges = recording.frame_edges - recording.frame_edges[0]
    start, end = edges.take([worst.start, worst.end], mode="clip")
    channels = wording.listed([recording.channels[column] for column in columns], MOST_CHANNELS)
    elsewhere = any(f.end <= worst.start or worst.end <= f.start for f in faults)
    more = " and at other times" if elsewhere else ""
    return f"{recording.name}, {start:.1f} to {end:.1f} s{more}, {channels}: {worst.cause}"
