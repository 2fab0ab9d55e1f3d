"""Look over training recordings for what would spoil a model."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import combinations

import numpy as np

from motionwire import wording
from motionwire.signals import names, skeletons, timing, units
from motionwire.signals.recording import Recording

RESPELLED = "nearly the same labels:"
"""Starts the reader's note on a label that it took for another."""
NO_ACTION = "a recording whose labels are empty is taken to show no action"
"""The reader's note on one whose labels are not lost, as those of other motion are not."""
_SAME_RATE = 0.02
"""Phones' clocks wander by this much between takes, which no model notices."""
_UNIT_SAMPLES = 200
"""Units are inferred for at most this many recordings, spread over the set."""


def warnings(recordings: Sequence[Recording]) -> list[str]:
    """Each warning is a sentence that names its cause."""
    recordings = [recording for recording in recordings if len(recording)]
    if not recordings:
        return []
    return [*_few_examples(recordings), *of_labels(recordings), *of_signals(recordings)]


def of_signals(recordings: Sequence[Recording]) -> list[str]:
    """Those that hold however few the examples are, as in adapting."""
    recordings = [recording for recording in recordings if len(recording)]
    checks = (_channels, _rates, _units, _copies, _image_shapes) if recordings else ()
    return [warning for check in checks for warning in check(recordings)]


def _examples(recordings: Sequence[Recording]) -> Counter[str]:
    if all(recording.label for recording in recordings):
        return Counter(str(recording.label) for recording in recordings)
    return Counter(i.label for recording in recordings for i in recording.intervals)


def _few_examples(recordings: Sequence[Recording]) -> Iterator[str]:
    if lone := sorted(label for label, count in _examples(recordings).items() if count == 1):
        yield f"only one example of {wording.listed(lone)}: record a few more, from other people"
    if len(recordings) == 1:
        yield "there is only one recording, so scores say little about other people or days"
    bare = [r.name for r in recordings if not (r.intervals or r.label or NO_ACTION in r.notes)]
    if 0 < len(bare) < len(recordings):
        yield f"no labels were found for {wording.listed(bare, 3)}"


def of_labels(recordings: Sequence[Recording], known: Sequence[str] = ()) -> Iterator[str]:
    """Labels that are nearly the same, unless a model has both among its `known` ones."""
    notes = (note for recording in recordings for note in recording.notes)
    yield from dict.fromkeys(note for note in notes if note.startswith(RESPELLED))
    counts = _examples(recordings)
    by_key = defaultdict(list)
    for label in sorted(counts):
        by_key[names.key(label)].append(label)
    pairs = [pair for labels in by_key.values() for pair in combinations(labels, 2)]
    # A slip is rare beside the label that was meant; "step1" and "step2" are both meant.
    usual = [(key, labels[0]) for key, labels in by_key.items() if len(key) > 3]
    for (key, label), (other_key, other) in combinations(usual[:500], 2):
        fewer, more = sorted((counts[label], counts[other]))
        if (fewer == 1 or 3 * fewer <= more) and _one_slip_apart(key, other_key):
            pairs.append((label, other))
    for label, other in (pair for pair in pairs if not set(pair) <= set(known)):
        yield f"the labels {label!r} and {other!r} are nearly the same, but are separate classes"


def _one_slip_apart(one: str, other: str) -> bool:
    if abs(len(one) - len(other)) > 1:
        return False
    edits = SequenceMatcher(None, one, other).get_opcodes()
    changed = "".join(one[a:b] + other[c:d] for kind, a, b, c, d in edits if kind != "equal")
    return len(changed) <= 2 and not any(letter.isdigit() for letter in changed)


def _channels(recordings: Sequence[Recording]) -> Iterator[str]:
    still: dict[str, list[str]] = defaultdict(list)
    seen: Counter[str] = Counter()
    # An event table has channels only for the events that happened in it.
    recordings = [recording for recording in recordings if recording.format != "events"]
    for recording in recordings:
        seen.update(recording.channels)
        moves = np.fmax.reduce(recording.frames) > np.fmin.reduce(recording.frames)
        for column in np.flatnonzero(~moves):
            still[recording.channels[column]].append(recording.name)
    if dead := [channel for channel, where in still.items() if len(where) == seen[channel]]:
        yield f"dead channels, which never change or are always missing: {wording.listed(dead)}"
    # In a short clip a finger or a switch may well keep still.
    long = {recording.name for recording in recordings if recording.seconds > 30}
    stuck = {c: long.intersection(where) for c, where in still.items() if c not in dead}
    if files := sorted(set().union(*stuck.values())):
        channels = wording.listed([channel for channel, where in stuck.items() if where])
        yield f"{channels}: dead for the whole of {wording.listed(files, 3)}"
    if partial := [channel for channel, count in seen.items() if count < len(recordings)]:
        lacking = next(r.name for r in recordings if partial[0] not in r.channels)
        yield f"not every recording has {wording.listed(partial)} ({lacking} does not)"


def _rates(recordings: Sequence[Recording]) -> Iterator[str]:
    slow, fast = (pick(recordings, key=lambda r: r.rate) for pick in (min, max))
    if fast.rate > (1 + _SAME_RATE) * slow.rate:
        yield f"mixed rates: {slow.rate:g} Hz in {slow.name} and {fast.rate:g} Hz in {fast.name}"
    broken = [
        r.name for r in recordings if r.times is not None and len(timing.breaks(r.times, r.rate))
    ]
    if broken:
        yield f"the clock has gaps or steps back in {wording.listed(broken, 3)}"


def _units(recordings: Sequence[Recording]) -> Iterator[str]:
    first_with: dict[str, dict[str, str]] = defaultdict(dict)
    for recording in recordings[:: math.ceil(len(recordings) / _UNIT_SAMPLES)]:
        for channel, unit in units.infer(recording).items():
            first_with[channel].setdefault(unit, recording.name)
    mixed = defaultdict(list)
    for channel, found in first_with.items():
        if len(found) > 1:
            mixed[" and ".join(f"{unit} in {name}" for unit, name in found.items())].append(channel)
    for where, channels in mixed.items():
        yield f"mixed units for {wording.listed(channels, 3)}: {where}"


def copies(recordings: Sequence[Recording]) -> Iterator[tuple[Recording, Recording]]:
    """Each recording that has the very frames of an earlier one, and the earliest such."""
    first: dict[tuple[int, bytes], Recording] = {}
    for recording in (r for r in recordings if r.format != "events"):
        sample = recording.frames[:: 1 + len(recording) // 16].tobytes()
        twin = first.setdefault((len(recording), sample), recording)
        if twin is not recording and np.array_equal(twin.frames, recording.frames, equal_nan=True):
            yield recording, twin


def without_copies(recordings: Sequence[Recording]) -> list[Recording]:
    """A copy teaches nothing, and would flatter the scores. One with other labels stays."""
    needless = {id(copy) for copy, original in copies(recordings) if _agree(copy, original)}
    return [recording for recording in recordings if id(recording) not in needless]


def _agree(one: Recording, other: Recording) -> bool:
    return (one.label, list(one.intervals)) == (other.label, list(other.intervals))


def _copies(recordings: Sequence[Recording]) -> Iterator[str]:
    named = defaultdict(list)
    for copy, original in copies(recordings):
        fate = "which `train` leaves out" if _agree(copy, original) else "but with other labels"
        named[fate].append(f"{copy.name} (of {original.name})")
    for fate, pairs in named.items():
        yield f"copies of other recordings, {fate}: {wording.listed(pairs, 2)}"


def _image_shapes(recordings: Sequence[Recording]) -> Iterator[str]:
    if stretched := [r.name for r in recordings if skeletons.IMAGE_WIDTH in r.units.values()]:
        yield (
            f"the aspect ratio of {wording.listed(stretched, 2)} is not known, so the model will "
            "suit only pictures of the same shape: give it (option aspect)"
        )
