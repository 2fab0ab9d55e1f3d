"""Scores in percent, on (time,) integer labels: an index into the classes, or -1 for nothing."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints, Mask

NOTHING = -1
OVERLAP = 0.5
CALIBRATION_BINS = 10

NamedRun = tuple[str, int, int]
"""A label, its first frame and the frame after its last."""


class Labelling(NamedTuple):
    """Segments, frame by frame. Repeats that touch are separate segments."""

    labels: Ints
    """(time,)"""
    cuts: Mask
    """(time,) true where a segment begins even if the label stays the same."""


class Matches(NamedTuple):
    true: Ints
    """(segment, 3) as `runs` gives them."""
    guessed: Ints
    partners: Ints
    """(true segment,) its row in `guessed`, or -1."""

    @property
    def found(self) -> int:
        return int((self.partners >= 0).sum())

    @property
    def missed(self) -> int:
        return len(self.true) - self.found

    @property
    def extra(self) -> int:
        return len(self.guessed) - self.found


def encode(intervals: Iterable[tuple[str, int, int]], classes: Sequence[str], length: int) -> Ints:
    """(length,) labels from (label, start, end) intervals, whose labels are all in `classes`."""
    codes = {label: code for code, label in enumerate(classes)}
    labels = np.full(length, NOTHING, np.int32)
    for label, start, end in intervals:
        labels[start:end] = codes[label]
    return labels


def touching(spans: Sequence[Sequence[Any]], length: int) -> Mask:
    """(length,) cuts, where one of the (label, start, end) `spans` begins just as its like ends."""
    cuts = np.zeros(length, bool)
    cuts[[b[1] for a, b in pairwise(spans) if (a[0], a[2]) == (b[0], b[1])]] = True
    return cuts


def runs(labels: Ints, cuts: Mask | None = None) -> Ints:
    """(run, 3): the label, start and end of each stretch of one class.

    `cuts` is (time,), and true where a repeat begins although the label stays the same.
    """
    begins = np.ones(len(labels) + 1, bool)
    begins[1:-1] = labels[1:] != labels[:-1]
    if cuts is not None:
        begins[:-1] |= cuts
    edges = np.flatnonzero(begins)
    spans = np.column_stack([labels[edges[:-1]], edges[:-1], edges[1:]])
    kept: Ints = spans[spans[:, 0] != NOTHING]
    return kept


def match(truth: Ints, guess: Ints) -> Ints:
    """For each true run, the guessed run of its class that overlaps it by half, or -1.

    Overlap is intersection over union. Both are (run, 3) and in order, as `runs` gives them.
    """
    found = np.full(len(truth), -1)
    if not len(guess):
        return found
    # A run that covers half of another holds one of the two frames at its middle.
    middles = truth[:, 1] + truth[:, 2]
    for middle in ((middles - 1) // 2, middles // 2):
        nearest = np.searchsorted(guess[:, 1], middle, side="right").clip(1) - 1
        label, start, end = guess[nearest].T
        shared = np.minimum(end, truth[:, 2]) - np.maximum(start, truth[:, 1])
        union = np.maximum(end, truth[:, 2]) - np.minimum(start, truth[:, 1])
        fits = (found < 0) & (label == truth[:, 0]) & (shared >= OVERLAP * union)
        found[fits] = nearest[fits]
    # One guess can be exactly half of each of two touching repeats: the first keeps it.
    found[1:][found[1:] == found[:-1]] = -1
    return found


def match_segments(truth: Labelling, guess: Labelling, scored: Mask) -> Matches:
    """Pair the segments of one recording, after taking out the frames that are not `scored`.

    Segments on either side of such frames stay apart. One guess that runs through them, from one
    segment of its action into the next, counts as two: the action may well have gone on.
    """
    true_cuts, cuts = _cuts_among(truth, scored), _cuts_among(guess, scored)
    true_labels, labels = truth.labels[scored], guess.labels[scored]
    resumed = np.flatnonzero(np.diff(np.flatnonzero(scored)) > 1) + 1
    right = labels == true_labels
    cuts[resumed[right[resumed - 1] & right[resumed]]] = True
    true, guessed = runs(true_labels, true_cuts), runs(labels, cuts)
    return Matches(true, guessed, match(true, guessed))


def _cuts_among(side: Labelling, scored: Mask) -> Mask:
    """(scored frame,) true where it is in another run than the scored frame before."""
    begins = side.cuts | (np.diff(side.labels, prepend=side.labels[:1]) != 0)
    cuts: Mask = np.diff(np.cumsum(begins)[scored], prepend=0) > 0
    return cuts


def side_by_side(
    truth: Sequence[NamedRun], guesses: Sequence[NamedRun]
) -> list[tuple[NamedRun | None, NamedRun | None]]:
    """Each true run with the guess that matches it, and each guess left over, in order of time."""
    codes = {label: code for code, (label, _, _) in enumerate([*truth, *guesses])}
    true, guessed = (
        np.array([(codes[label], start, end) for label, start, end in side], int).reshape(-1, 3)
        for side in (truth, guesses)
    )
    partners = match(true, guessed).tolist()
    pairs: list[tuple[NamedRun | None, NamedRun | None]] = [
        (run, guesses[at] if at >= 0 else None) for run, at in zip(truth, partners, strict=True)
    ]
    pairs += [(None, run) for at, run in enumerate(guesses) if at not in partners]
    return sorted(pairs, key=lambda pair: min(run[1] for run in pair if run))


def segment_f1(found: int, missed: int, extra: int) -> float:
    """From the counts of true segments that were found and missed, and of guesses left over."""
    return percent(2 * found, 2 * found + missed + extra)


def accuracy(truths: Sequence[Ints], guesses: Sequence[Ints]) -> float:
    """The share of frames with the right label, over all recordings."""
    right = sum(np.count_nonzero(t == g) for t, g in zip(truths, guesses, strict=True))
    return percent(right, sum(map(len, truths)))


def calibration_error(confidence: Floats, correct: Mask) -> float:
    """The expected gap between confidence and accuracy, over equal bins of confidence."""
    bins = (confidence * CALIBRATION_BINS).astype(int).clip(0, CALIBRATION_BINS - 1)
    return percent(np.abs(np.bincount(bins, confidence - correct)).sum(), len(confidence))


def percent(part: float | np.integer, whole: float) -> float:
    """Zero where there is nothing to score."""
    return float(100 * part / whole) if whole else 0.0
