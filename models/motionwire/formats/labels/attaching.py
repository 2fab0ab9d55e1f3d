"""Put a label file's spans onto a recording's frames, and write frames back as a label file."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol
from xml.etree import ElementTree

import numpy as np
import orjson

from motionwire.arrays import Floats
from motionwire.errors import DataError
from motionwire.formats.labels.parsing import Span, Spans
from motionwire.formats.tables import writing
from motionwire.formats.tables.times import FileRecording, epoch_tick, seconds_of
from motionwire.signals import names
from motionwire.signals.recording import Interval, Recording

FORMATS = ("csv", "audacity", "elan", "eaf", "label_studio")
_BY_SUFFIX = {
    ".csv": "csv",
    ".txt": "audacity",
    ".tsv": "elan",
    ".eaf": "eaf",
    ".json": "label_studio",
}
_PLAYERS = ("audacity", "elan", "eaf")
"""These count from the start of what they play, and know nothing of its clock."""
_OVERHANG = 0.05
"""Seconds by which a label may overshoot the next one, or the frame after the last."""
_TIER = "motionwire"


class Labelled(Protocol):
    """An interval, or a model's segment."""

    @property
    def label(self) -> str: ...
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


def attach(recording: Recording, file: Spans, tier: str | None = None) -> Recording:
    """The recording with the file's labels in place of its own."""
    spans = sorted((s for s in file.spans if s.label), key=lambda span: (span.start, span.end))
    tiers = list(dict.fromkeys(span.tier for span in spans if span.tier))
    if tier and tiers:
        if tier not in tiers:
            raise DataError(f"{file.name} has no tier {tier}, only {names.listed(tiers)}")
        spans = [span for span in spans if span.tier == tier]
    notes = [f"labels are from {file.name}" + ", not the label column" * bool(recording.intervals)]
    if unnamed := [span for span in file.spans if not span.label]:
        notes.append(f"spans with no label are left out, the first at {unnamed[0].place}")
    if not spans:
        return replace(recording, intervals=(), notes=(*recording.notes, *notes))
    edges = np.arange(len(recording) + 1.0) if file.in_frames else _edges(recording)
    step = 1.0 if file.in_frames else 1 / recording.rate
    times = _on_clock(recording, file, spans, edges, step)
    # Edges dragged by hand rarely meet exactly: a label gives way to the next by a hair.
    over = times[:-1, 1] - times[1:, 0]
    lengths = times[:, 1] - times[:, 0]
    slips = (over > 0) & (over <= _OVERHANG) & (2 * over < np.minimum(lengths[:-1], lengths[1:]))
    times[:-1, 1] = np.where(slips, times[1:, 0], times[:-1, 1])
    frames = np.minimum(np.searchsorted(edges, times - step / 2), len(recording))
    intervals: list[Interval] = []
    last = None
    for span, (start, end) in zip(spans, frames.tolist(), strict=True):
        if start == end:
            notes.append(f"{span.place}: {span.label} covers no frame and is left out")
            continue
        if last and start < intervals[-1].end:
            choice = "; choose one tier (--tier)" * (last.tier != span.tier)
            raise DataError(f"{_told(span)} overlaps {_told(last, file.name)}{choice}")
        intervals.append(Interval(span.label, start, end))
        last = span
    return replace(recording, intervals=tuple(intervals), notes=(*recording.notes, *notes))


def render(recording: Recording, intervals: Iterable[Labelled], format: str) -> str:
    """A label file for some frames of `recording`, in one of `FORMATS`."""
    edges = _edges(recording)
    # An end lies just after its last frame, even where a gap follows.
    spans = [
        (i.label, edges[i.start], min(edges[i.end], edges[i.end - 1] + 1.4 / recording.rate))
        for i in intervals
    ]
    return render_seconds(recording, spans, format)


def render_seconds(
    recording: Recording, spans: Iterable[tuple[str, float, float]], format: str
) -> str:
    """The same from labels with their start and end times. `recording` may be its first piece."""
    if format not in FORMATS:
        raise DataError(f"the label format must be one of {', '.join(FORMATS)}, not {format!r}")
    zero = _start_of_play(recording) if format in _PLAYERS else 0.0
    rows = [(label, round(float(a - zero), 6), round(float(b - zero), 6)) for label, a, b in spans]
    if format == "csv":
        order = {"start": 1, "end": 2, "label": 0}
        return writing.csv_text({title: [row[n] for row in rows] for title, n in order.items()})
    if format == "label_studio":
        return _label_studio(recording, rows)
    if format == "eaf":
        return _eaf(rows)
    line = (
        "{1:.6f}\t{2:.6f}\t{0}\n" if format == "audacity" else _TIER + "\t\t{1:.6f}\t{2:.6f}\t{0}\n"
    )
    return "".join(line.format(" ".join(label.split()), *times) for label, *times in rows)


def format_for(path: str | Path) -> str:
    """The format that a label file's suffix stands for."""
    if format := _BY_SUFFIX.get(Path(path).suffix.lower()):
        return format
    raise DataError(f"{path}: a label file's name must end in one of {', '.join(_BY_SUFFIX)}")


def write(
    path: str | Path, recording: Recording, intervals: Iterable[Labelled], format: str | None = None
) -> None:
    """Save `render`'s text. With no `format`, the suffix chooses."""
    path, text = Path(path), render(recording, intervals, format or format_for(path))
    try:
        if path.exists() and Path(recording.name).exists() and path.samefile(recording.name):
            raise DataError(f"{path} is the recording itself: give its labels another name")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="")
    except OSError as error:
        raise DataError(f"{path} cannot be written: {error.strerror}") from error


def _edges(recording: Recording) -> Floats:
    """When each frame starts and the last one ends. Time runs on where the clock steps back."""
    times, step = seconds_of(recording), 1 / recording.rate
    steps = np.diff(times, prepend=times[:1])
    times = times + np.cumsum(np.where(steps < 0, step - steps, 0))
    return np.append(times, times[-1] + step if len(times) else 0.0)


def _clock(recording: Recording) -> tuple[float, float]:
    """The origin and the tick of the recording's file."""
    return (recording.origin, recording.tick) if isinstance(recording, FileRecording) else (0, 1)


def _start_of_play(recording: Recording) -> float:
    return 0.0 if _clock(recording)[0] or not len(recording) else float(seconds_of(recording)[0])


def _on_clock(
    recording: Recording, file: Spans, spans: Sequence[Span], edges: Floats, step: float
) -> Floats:
    """(span, 2) times among `edges`, by the first reading of the file in which all of them fit."""
    given = np.array([(span.start, span.end) for span in spans])
    if (backwards := given[:, 1] < given[:, 0]).any():
        raise DataError(f"{_told(spans[int(np.argmax(backwards))])} ends before it starts")
    origin, tick = _clock(recording)
    if file.in_frames:
        readings = [given]
    elif epoch := epoch_tick(given[0, 0]):
        readings = [given * epoch - origin, given * tick - origin]
    elif file.format in _PLAYERS:
        readings = [given + _start_of_play(recording), given]
    elif file.format == "label_studio":
        readings = [given * tick - origin, given - origin]
    else:
        readings = [given, given - origin, given + edges[0]]
    slack = step + _OVERHANG
    outside = [(r[:, 0] < edges[0] - slack) | (r[:, 1] > edges[-1] + slack) for r in readings]
    best = int(np.argmin([mask.sum() for mask in outside]))
    if outside[best].any():
        hint = "; if they are not seconds, name the columns start_ms or start_frame"
        raise DataError(
            f"{_told(spans[int(np.argmax(outside[best]))])} falls outside {recording.name}, which "
            f"runs from {edges[0]:.10g} to {edges[-1]:.10g} {'frames' if file.in_frames else 's'}"
            + hint
            * (file.format == "csv" and not file.in_frames)
        )
    return readings[best]


def _told(span: Span, known: str = "") -> str:
    told = f"{span.label} ({span.start:.14g} to {span.end:.14g})"
    return (
        f"{told} at {span.place.removeprefix(known + ', ')}" if known else f"{span.place}: {told}"
    )


def _eaf(rows: Sequence[tuple[str, float, float]]) -> str:
    import pympi

    document = pympi.Eaf(author=_TIER)
    document.rename_tier("default", _TIER)
    for label, start, end in rows:
        first = max(0, round(1000 * start))
        document.add_annotation(_TIER, first, max(first + 1, round(1000 * end)), label)
    text = io.StringIO()
    root = pympi.Elan.to_adocument(document, True)
    ElementTree.ElementTree(root).write(text, encoding="unicode", xml_declaration=True)
    return text.getvalue()


def _label_studio(recording: Recording, rows: Sequence[tuple[str, float, float]]) -> str:
    origin, tick = _clock(recording)
    regions = [
        {
            "from_name": "label",
            "to_name": "ts",
            "type": "timeserieslabels",
            "value": {
                "start": round((origin + start) / tick, 6),
                "end": round((origin + end) / tick, 6),
                "instant": False,
                "timeserieslabels": [label],
            },
        }
        for label, start, end in rows
    ]
    task = {"data": {"csv": Path(recording.name).name}, "annotations": [{"result": regions}]}
    return orjson.dumps([task], option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY).decode()
