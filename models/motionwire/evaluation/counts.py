"""Repetitions as an app would show them, beside the true counts and the labelled sets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from motionwire.evaluation.results import table
from motionwire.signals.recording import Interval, Recording
from motionwire.stream.results import Segment, belongs_to

if TYPE_CHECKING:
    from motionwire.stream.model import StreamModel


def rest_labels(model: "StreamModel") -> set[str]:
    """Those that a counter takes for rest, in small letters."""
    from motionwire.stream.settings import REST_LABELS

    given = model.manifest.settings.get("background", ())
    return {label.casefold() for label in (*given, *REST_LABELS)}


def as_sets(recording: Recording) -> Recording:
    """With touching intervals of one label joined. Intervals come before the class of a clip."""
    sets: list[Interval] = []
    for interval in recording.intervals:
        if sets and (sets[-1].label, sets[-1].end) == (interval.label, interval.start):
            interval = interval._replace(start=sets.pop().start)
        sets.append(interval)
    return replace(recording, intervals=tuple(sets), label=None if sets else recording.label)


def against_count(
    recording: Recording, sets: Sequence[Interval], found: Sequence[Segment], *, names: bool
) -> pl.DataFrame:
    """One row if the true count is given. `count` is every segment, wherever and whatever it is.

    With `names`, `named` is those that lie in a labelled set and have its label.
    """
    labels = {each.label for each in sets}
    named = 0
    for label in labels:
        own_sets, own = (
            [s for s in sets if s.label == label],
            [s for s in found if s.label == label],
        )
        named += _in_a_set(recording, own_sets, own)
    rows = table(
        recording,
        label=pl.Series([min(labels) if len(labels) == 1 else None], dtype=pl.String),
        true_count=pl.Series([recording.count], dtype=pl.Int64),
        count=pl.Series([len(found)]),
        named=pl.Series([named if names and sets else None], dtype=pl.Int64),
    )
    return rows.drop_nulls("true_count")


def in_rest(
    recording: Recording, sets: Sequence[Interval], found: Sequence[Segment]
) -> tuple[float, int]:
    """The seconds outside the labelled sets, and the stray repetitions there."""
    if recording.count and not sets:
        return 0.0, 0  # nothing says where the set is
    resting = len(recording) - sum(each.end - each.start for each in sets)
    return resting / recording.rate, len(found) - _in_a_set(recording, sets, found)


def _in_a_set(recording: Recording, sets: Sequence[Interval], found: Sequence[Segment]) -> int:
    return sum(
        any(belongs_to(each, start, end, recording.rate) for _, start, end in sets)
        for each in found
    )
