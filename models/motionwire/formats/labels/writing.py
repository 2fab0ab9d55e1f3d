"""Write label files that the reader, and the tools that they are named after, can open."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol
from xml.etree import ElementTree

import numpy as np
import orjson

from motionwire.arrays import Floats
from motionwire.errors import DataError
from motionwire.formats.labels.clocks import PLAYERS, frame_edges, label_studio_axis, start_of_play
from motionwire.formats.tables.writing import csv_text
from motionwire.signals.recording import Interval, Recording

SUFFIXES = {
    "csv": ".csv",
    "audacity": ".txt",
    "elan": ".tsv",
    "eaf": ".eaf",
    "label_studio": ".json",
}
"""Of each format."""
LONGEST_FRAME = 1.4
"""In periods of the rate. A frame lasts until the next, but no longer than this."""
_TIER = "motionwire"


class TimedLabel(NamedTuple):
    label: str
    start: float
    end: float


class IntervalLike(Protocol):
    """An interval, or a model's segment."""

    @property
    def label(self) -> str: ...
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


def render(recording: Recording, intervals: Iterable[IntervalLike], format: str) -> str:
    """A label file for some frames of `recording`, in one of the formats of `SUFFIXES`."""
    format = format_named(format)
    edges = frame_edges(recording, format)
    return _text(recording, [_timed(i, edges, recording.rate) for i in intervals], format)


class GrowingLabelFile:
    """`render` for a recording that comes in pieces. It keeps the times since the last label."""

    def __init__(self, head: Recording, format: str) -> None:
        """`head` is the recording's first frame, or more."""
        self._head, self._format = head, format_named(format)
        self._spans: list[TimedLabel] = []
        self._waiting: list[IntervalLike] = []
        self._times: list[Floats] = []
        self._first = 0
        """The frame at which `_times` begin."""
        self._lost = 0.0
        """The seconds by which the clock was set back before that frame."""

    def add(self, times: Floats, intervals: Iterable[IntervalLike]) -> None:
        """The times of the next frames, and the next intervals, which end no later than those."""
        # An interval waits for the next piece, which may hold the frame at which it ends.
        self._times.append(times)
        if len(times) and self._waiting:
            self._place_waiting()
        self._waiting += intervals

    def text(self, last: Iterable[IntervalLike]) -> str:
        """Once there are no more frames, and no intervals but `last`."""
        self._waiting += last
        if self._waiting:
            self._place_waiting()
        return _text(self._head, self._spans, self._format)

    def _place_waiting(self) -> None:
        times, rate, first = np.concatenate(self._times), self._head.rate, self._first
        clock = Recording(np.zeros((len(times), 1), np.float32), ("unused",), rate, times)
        edges = frame_edges(clock, self._format) + self._lost
        own = [Interval(i.label, i.start - first, i.end - first) for i in self._waiting]
        self._spans += [_timed(interval, edges, rate) for interval in own]
        # A frame that follows the last by so much starts at its own time, whatever came before.
        clear = np.flatnonzero(np.diff(edges[: own[-1].end]) > 0.8 / rate)
        cut = int(clear[-1]) + 1 if len(clear) else 0
        self._times, self._waiting = [times[cut:].copy()], []
        self._first, self._lost = first + cut, float(edges[cut] - times[cut])


def _timed(interval: IntervalLike, edges: Floats, rate: float) -> TimedLabel:
    # An end lies just after its last frame, even where a gap follows.
    end = min(edges[interval.end], edges[interval.end - 1] + LONGEST_FRAME / rate)
    return TimedLabel(interval.label, edges[interval.start], end)


def _text(recording: Recording, spans: Iterable[TimedLabel], format: str) -> str:
    """`recording` may be only its first frame."""
    zero = start_of_play(recording) if format in PLAYERS else 0.0
    rows = [
        TimedLabel(label, round(float(start - zero), 6), round(float(end - zero), 6))
        for label, start, end in spans
    ]
    if format == "csv":
        titles = ("start", "end", "label")
        return csv_text({title: [getattr(row, title) for row in rows] for title in titles})
    if format == "label_studio":
        return _label_studio(recording, rows)
    if format == "eaf":
        return _eaf(rows)
    tier = f"{_TIER}\t\t" if format == "elan" else ""
    return "".join(
        f"{tier}{start:.6f}\t{end:.6f}\t{' '.join(label.split())}\n" for label, start, end in rows
    )


def format_named(name: str) -> str:
    if name.lower() not in SUFFIXES:
        raise DataError(f"the label format must be one of {', '.join(SUFFIXES)}, not {name!r}")
    return name.lower()


def format_for(path: str | Path) -> str:
    """The format that a label file's suffix stands for."""
    for format, suffix in SUFFIXES.items():
        if Path(path).suffix.lower() == suffix:
            return format
    suffixes = ", ".join(SUFFIXES.values())
    raise DataError(f"{path}: a label file's name must end in one of {suffixes}")


def write(
    path: str | Path,
    recording: Recording,
    intervals: Iterable[IntervalLike],
    format: str | None = None,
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


def name_beside(stem: str, format: str) -> str:
    """The name under which the reader finds the labels of the recording `stem`."""
    return f"{stem}.labels{SUFFIXES[format]}"


def _eaf(rows: Sequence[TimedLabel]) -> str:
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


def _label_studio(recording: Recording, rows: Sequence[TimedLabel]) -> str:
    origin, tick = label_studio_axis(recording)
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
