"""Write label files that the reader, and the tools that they are named after, can open."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol
from xml.etree import ElementTree

import orjson

from motionwire.errors import DataError
from motionwire.formats.labels.clocks import PLAYERS, frame_edges, label_studio_axis, start_of_play
from motionwire.formats.tables.writing import csv_text
from motionwire.signals.recording import Recording

SUFFIXES = {
    "csv": ".csv",
    "audacity": ".txt",
    "elan": ".tsv",
    "eaf": ".eaf",
    "label_studio": ".json",
}
"""Of each format."""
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
    edges = frame_edges(recording, format_named(format))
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
    format = format_named(format)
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
