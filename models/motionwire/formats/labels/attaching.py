"""Put a label file's spans onto a recording's frames."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from motionwire import wording
from motionwire.arrays import Floats
from motionwire.errors import DataError
from motionwire.formats.labels.clocks import (
    PLAYERS,
    clock_of,
    frame_edges,
    label_studio_axis,
    numbered_edges,
    start_of_play,
)
from motionwire.formats.labels.spans import LabelFile, LabelSpan
from motionwire.formats.tables.times import FileRecording, epoch_tick
from motionwire.signals.checks import NO_ACTION
from motionwire.signals.recording import Interval, Recording

_OVERHANG = 0.05
"""Seconds by which a label may overshoot the next one, or the frame after the last."""
_LONGEST_FRAME = 1.9
"""Steps. A span that ends one step after a frame has that frame, even where a hole follows."""


def attach(recording: Recording, file: LabelFile, tier: str | None = None) -> Recording:
    """The recording with the file's labels in place of its own."""
    spans = sorted((s for s in file.spans if s.label), key=lambda span: (span.start, span.end))
    tiers = list(dict.fromkeys(span.tier for span in spans if span.tier))
    if tier and tiers:
        if tier not in tiers:
            raise DataError(f"{file.name} has no tier {tier}, only {wording.listed(tiers)}")
        spans = [span for span in spans if span.tier == tier]
    elif len(tiers) > 1 and file.format == "label_studio":
        raise DataError(
            f"{file.name}: its annotators disagree about {recording.name}; "
            f"choose one of {wording.listed(tiers)} (option tier)"
        )
    replaced = ", not the label column" if recording.intervals else ""
    notes = [f"labels are from {file.name}{replaced}", *file.notes]
    if unnamed := [span for span in file.spans if not span.label]:
        notes.append(f"spans with no label are left out, the first at {unnamed[0].place}")
    if not file.spans:
        notes.append(NO_ACTION)
    if not spans:
        return replace(recording, intervals=(), notes=(*recording.notes, *notes))
    if file.in_frames and isinstance(recording, FileRecording) and recording.regridded:
        raise DataError(
            f"{file.name} counts frames, but the sensors of {recording.name} are merged onto new "
            "frames, which are not its rows. Give the labels in seconds (columns start and end)"
        )
    edges = numbered_edges(recording) if file.in_frames else frame_edges(recording, file.format)
    step = 1.0 if file.in_frames else 1 / recording.rate
    times = _on_clock(recording, file, spans, edges, step)
    # Edges dragged by hand rarely meet exactly: a label gives way to the next by a hair.
    over = times[:-1, 1] - times[1:, 0]
    lengths = times[:, 1] - times[:, 0]
    slips = (over > 0) & (over <= _OVERHANG) & (2 * over < np.minimum(lengths[:-1], lengths[1:]))
    times[:-1, 1] = np.where(slips, times[1:, 0], times[:-1, 1])
    # A span has the frames whose middles it covers, however unevenly they came.
    middles = edges[:-1] + np.minimum(np.diff(edges), _LONGEST_FRAME * step) / 2
    frames = np.searchsorted(middles, times)
    intervals: list[Interval] = []
    last = None
    for span, (start, end) in zip(spans, frames.tolist(), strict=True):
        if start == end:
            notes.append(f"{span.place}: {span.label} covers no frame and is left out")
            continue
        if last and start < intervals[-1].end:
            choice = "; choose one tier (option tier)" if last.tier != span.tier else ""
            raise DataError(f"{_told(span)} overlaps {_told(last, file.name)}{choice}")
        intervals.append(Interval(span.label, start, end))
        last = span
    return replace(recording, intervals=tuple(intervals), notes=(*recording.notes, *notes))


def _on_clock(
    recording: Recording, file: LabelFile, spans: Sequence[LabelSpan], edges: Floats, step: float
) -> Floats:
    """(span, 2) times among `edges`, by the first reading of the file in which all of them fit."""
    given = np.array([(span.start, span.end) for span in spans])
    if (backwards := given[:, 1] < given[:, 0]).any():
        raise DataError(f"{_told(spans[int(np.argmax(backwards))])} ends before it starts")
    origin, tick = clock_of(recording)
    if file.in_frames:
        readings = [given]
    elif epoch := epoch_tick(given[0, 0]):
        readings = [given * epoch - origin, given * tick - origin]
    elif file.format in PLAYERS:
        readings = [given + start_of_play(recording), given]
    elif file.format == "label_studio":
        zero, unit = label_studio_axis(recording)
        readings = [given * unit - zero, given - origin]
    else:
        readings = [given, given - origin, given + edges[0]]
    slack = step + _OVERHANG
    outside = [(r[:, 0] < edges[0] - slack) | (r[:, 1] > edges[-1] + slack) for r in readings]
    best = int(np.argmin([mask.sum() for mask in outside]))
    if outside[best].any():
        hint = ""
        if file.format == "csv" and not file.in_frames:
            hint = "; if they are not seconds, name the columns start_ms or start_frame"
        raise DataError(
            f"{_told(spans[int(np.argmax(outside[best]))])} falls outside {recording.name}, which "
            f"runs from {edges[0]:.10g} to {edges[-1]:.10g} {'frames' if file.in_frames else 's'}"
            + hint
        )
    return readings[best]


def _told(span: LabelSpan, known: str = "") -> str:
    told = f"{span.label} ({span.start:.14g} to {span.end:.14g})"
    return (
        f"{told} at {span.place.removeprefix(known + ', ')}" if known else f"{span.place}: {told}"
    )
