"""Make `Walk`, `WALK` and `walk.` one label, as whoever typed them meant."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from motionwire.formats.tables.cells import meaning
from motionwire.signals.checks import RESPELLED
from motionwire.signals.recording import Interval, Recording


def unified(recordings: Sequence[Recording]) -> list[Recording]:
    """Each label in the spelling that covers the most frames."""
    frames: Counter[str] = Counter()
    for recording in recordings:
        frames[recording.label or ""] += len(recording)
        for label, start, end in recording.intervals:
            frames[label] += end - start
    spellings = defaultdict(list)
    for label, _ in frames.most_common():
        spellings[meaning(label)].append(label)
    usual = {other: first for first, *others in spellings.values() for other in others if first}
    return [_respelled(recording, usual) if usual else recording for recording in recordings]


def _respelled(recording: Recording, usual: dict[str, str]) -> Recording:
    used = dict.fromkeys([recording.label, *(interval.label for interval in recording.intervals)])
    notes = [f"{RESPELLED} {old!r} is read as {usual[old]!r}" for old in used if old in usual]
    intervals: list[Interval] = []
    before = ""
    for label, start, end in recording.intervals:
        # Where only the spelling changed, the action went on.
        name = usual.get(label, label)
        touches = intervals and intervals[-1].label == name and intervals[-1].end == start
        if touches and label != before:
            start = intervals.pop().start
        intervals.append(Interval(name, start, end))
        before = label
    return replace(
        recording,
        label=recording.label and usual.get(recording.label, recording.label),
        intervals=tuple(intervals),
        notes=(*recording.notes, *notes),
    )
