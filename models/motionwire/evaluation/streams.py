"""What a stream model says of one recording, beside the truth."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from motionwire.api import is_built_in, is_counter
from motionwire.arrays import Ints, Mask
from motionwire.evaluation import counts
from motionwire.evaluation.results import Tables, table
from motionwire.scoring import metrics
from motionwire.scoring.metrics import Labelling
from motionwire.signals.recording import Interval, Recording
from motionwire.stream.results import Segment, sets_of

if TYPE_CHECKING:
    from motionwire.stream.model import StreamModel


def observe(model: "StreamModel", recording: Recording, min_confidence: float | None) -> Tables:
    """Stream the recording through a session, and tabulate frames, segments, matches and counts.

    Labels cover whole sets, so what is matched with them is a counter's sets.
    """
    trace = model.trace(recording, min_confidence)
    settings, known = model.manifest.settings, model.manifest.classes
    meant = {label.casefold() for label in settings.get("background", ())}
    if counting := is_counter(model):
        recording, meant = counts.as_sets(recording), counts.rest_labels(model)
    present = {recording.label, *(interval.label for interval in recording.intervals)}
    background = [label for label in present if label and label.casefold() in meant]
    labelled = (
        [Interval(recording.label, 0, len(recording))]
        if recording.label and recording.label in background
        else true_intervals(recording)
    )
    actual = [interval for interval in labelled if interval.label not in background]
    if is_built_in(model):  # it cannot know the exercises, and has one label for all
        actual = [interval._replace(label=known[0]) for interval in actual]
    found = [
        Interval(s.label, s.start, s.end)
        for s in (sets_of(trace.segments) if counting else trace.segments)
    ]
    classes = [*known, *sorted({interval.label for interval in actual} - set(known))]
    truth, final = (metrics.encode(side, classes, len(recording)) for side in (actual, found))
    scored = np.ones(len(recording), bool)
    if settings["unlabelled"] == "ignore" or (not labelled and recording.count is not None):
        scored[:] = False
        for interval in labelled:
            scored[interval.start : interval.end] = True
    true_cuts, cuts = (metrics.touching(side, len(recording)) for side in (actual, found))
    names = pl.Series([None, *classes], dtype=pl.String)
    predictions = table(
        recording,
        time=recording.frame_edges[:-1],
        truth=names.gather(truth + 1),
        predicted=names.gather(final + 1),
        live=names.gather(np.asarray(trace.live, np.int32) + 1),
        confidence=np.asarray(trace.confidence, np.float64),
        primitive=np.asarray(trace.primitive, np.int32),
        scored=scored,
    )
    segments = _segments(recording, trace.segments, np.asarray(trace.delays))
    truth_and_result = Labelling(truth, true_cuts), Labelling(final, cuts)
    rest_s, stray = counts.in_rest(recording, actual, trace.segments) if counting else (0.0, 0)
    return {
        "predictions": predictions,
        "segments": segments,
        "matches": _matches(recording, *truth_and_result, scored, names, segments),
        "recordings": table(
            recording,
            scored_s=np.array([np.count_nonzero(scored) / recording.rate]),
            rest_s=np.array([rest_s]),
            stray=np.array([stray]),
            notices=pl.Series([list(trace.notices)], dtype=pl.List(pl.String)),
        ),
        "counts": counts.against_count(
            recording, actual, trace.segments, names=not is_built_in(model)
        ),
    }


def true_intervals(recording: Recording) -> Sequence[Interval]:
    """A clip in a class folder is its class from first motion to last, as in training."""
    if not recording.label:
        return recording.intervals
    from motionwire.stream.learning.corpus import labelled_clip

    return labelled_clip(recording).intervals


def _segments(recording: Recording, segments: Sequence[Segment], delays: Ints) -> pl.DataFrame:
    types = (int, str, int, int, float, float, float, int)
    schema = dict(zip(Segment._fields, types, strict=False))
    columns = pl.DataFrame([s[: len(types)] for s in segments], schema, orient="row").to_dict()
    ends, times = columns["end"].to_numpy(), recording.frame_edges
    came = (ends + delays).astype(int)
    # What the end of the recording forced out would have come at some unknown time after it.
    final = np.where(came < len(recording), times[came.clip(max=len(recording))], np.nan)
    return table(
        recording,
        **columns,
        final_s=pl.Series(final, nan_to_null=True),
        delay_s=pl.Series(final - times[ends], nan_to_null=True),
    )


def _matches(
    recording: Recording,
    truth: Labelling,
    result: Labelling,
    scored: Mask,
    names: pl.Series,
    segments: pl.DataFrame,
) -> pl.DataFrame:
    """A row for each true segment, `found` or `missed`, and for each `extra` one in the result."""
    true, guessed, partner = metrics.match_segments(truth, result, scored)
    hit, extra = partner >= 0, np.delete(guessed, partner[partner >= 0], axis=0)
    runs = np.vstack([true, extra])
    errors = np.full((len(runs), 2), np.nan)
    errors[np.flatnonzero(hit)] = (guessed[partner[hit]] - true[hit])[:, 1:] / recording.rate
    others = [result.labels[scored]] * len(true) + [truth.labels[scored]] * len(extra)
    wrong = [o[a:b][o[a:b] != label] for o, (label, a, b) in zip(others, runs, strict=True)]
    frames, times = np.flatnonzero(scored), recording.frame_edges
    starts, ends = frames[runs[:, 1]], frames[runs[:, 2] - 1] + 1
    last_frames = frames[guessed[partner[hit], 2] - 1]
    giving = np.searchsorted(segments["start"].to_numpy(), last_frames, side="right") - 1
    delays, found = np.full(len(runs), np.nan), np.flatnonzero(hit)
    delays[found] = segments["final_s"].to_numpy()[giving] - times[ends[found]]
    outcomes = [*np.where(hit, "found", "missed").tolist(), *["extra"] * len(extra)]
    return table(
        recording,
        label=names.gather(runs[:, 0] + 1),
        outcome=pl.Series(outcomes, dtype=pl.String),
        start=starts,
        end=ends,
        start_time=times[starts],
        end_time=times[ends],
        wrong_s=np.array([len(w) for w in wrong]) / recording.rate,
        instead=names.gather([int(np.bincount(w + 1, minlength=1).argmax()) for w in wrong]),
        start_error_s=pl.Series(errors[:, 0], nan_to_null=True),
        end_error_s=pl.Series(errors[:, 1], nan_to_null=True),
        delay_s=pl.Series(delays, nan_to_null=True),
    ).sort("start", maintain_order=True)
