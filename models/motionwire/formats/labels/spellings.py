"""Make `Walk`, `WALK` and `walk.` one label, as whoever typed them meant."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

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
        spellings[_meaning(label)].append(label)
    usual = {other: first for first, *others in spellings.values() for other in others if first}
    return [_respelled(recording, usual) if usual else recording for recording in recordings]


def _meaning(label: str) -> str:
    # A lone letter keeps its case: in handwriting, a and A are different gestures.
    plain = unicodedata.normalize("NFKC", label)
    return re.sub(r"[^\W\d_]{2,}\.?", lambda word: word[0].casefold().rstrip("."), plain)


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
