"""Segment a recording that comes in pieces, so that memory does not grow with its frames.

`formats` is imported on use: frames that are in memory need no polars.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.errors import DataError
from motionwire.signals.recording import Recording
from motionwire.signals.timing import breaks
from motionwire.stream.results import Segment

if TYPE_CHECKING:
    from motionwire.stream.model import StreamModel


@dataclass(frozen=True)
class Segmented:
    name: str
    segments: list[Segment] = field(default_factory=list)
    gaps: list[int] = field(default_factory=list)
    """The first frame after each hole in the signal, or reset of its clock."""
    frames: int = 0
    notices: list[str] = field(default_factory=list)
    label_file: str = ""
    """The segments as the text of a label file, if a format was asked for."""


class SegmentedFile(NamedTuple):
    path: Path
    """The file, folder or zip that was asked for."""
    head: Recording
    """The first frame, which knows the file's clock and the reader's notes."""
    found: Segmented


def follow_files(
    model: "StreamModel",
    path: str | Path | Sequence[Path],
    *,
    min_confidence: float | None = None,
    label_format: str | None = None,
    **options: Any,
) -> Iterator[SegmentedFile]:
    """Segment each recording in a file, folder or zip, or in the files of one recording's sensors.

    The other keywords are those of `read`.
    """
    from motionwire.formats.reader import read_chunks

    chunks = read_chunks(path, model=model, **options)
    first, *others = [Path(path)] if isinstance(path, str | Path) else path
    for _, pieces in groupby(chunks, lambda piece: (piece.name, piece.subject)):
        place = first.parent if others else first
        yield _follow_file(model, place, pieces, min_confidence, label_format)


def _follow_file(
    model: "StreamModel",
    path: Path,
    pieces: Iterator[Recording],
    min_confidence: float | None,
    label_format: str | None,
) -> SegmentedFile:
    first = next(pieces)
    found = follow(model, chain([first], pieces), min_confidence, label_format)
    return SegmentedFile(path, _first_frame(first), found)


def _first_frame(recording: Recording) -> Recording:
    return deepcopy(recording.cut(0, 1))  # a view would keep the whole piece in memory


def label_paths(files: Sequence[SegmentedFile], folder: Path, format: str) -> list[Path]:
    """Named as the reader looks for them, and never over labels that may have been corrected."""
    from motionwire.formats.labels.writing import name_beside

    paths, used = [], Counter[Path]()
    for file in files:
        name = Path(file.found.name)
        inside = file.path in name.parents and ".." not in name.relative_to(file.path).parts
        place = folder / (name.relative_to(file.path) if inside else name.name)
        place = place.with_name(place.stem)
        used[place] += 1
        number = f"-{used[place]}" if used[place] > 1 else ""
        path = place.with_name(name_beside(place.name + number, format))
        if path.exists():
            raise DataError(f"{path} is already there: remove it, or write to another folder")
        paths.append(path)
    return paths


def follow(
    model: "StreamModel",
    pieces: Iterable[Recording],
    min_confidence: float | None = None,
    label_format: str | None = None,
) -> Segmented:
    """Push the consecutive pieces of one recording through one session."""
    pieces = iter(pieces)
    if (first := next(pieces, None)) is None:
        raise DataError("there are no frames to segment")
    try:
        session = model.session(
            first.channels,
            first.rate,
            units=first.units,
            layout=first.layout,
            min_confidence=min_confidence,
        )
    except DataError as error:
        raise DataError(f"{first.name}: {error}") from error
    found = Segmented(first.name)
    labels = None
    if label_format:
        from motionwire.formats.labels.writing import GrowingLabelFile

        labels = GrowingLabelFile(_first_frame(first), label_format)
    last_heard: Floats = np.empty(0)
    for piece in chain([first], pieces):
        numbers = session.next + np.arange(len(piece))
        times = numbers / first.rate if piece.times is None else piece.times
        # Frames with no value at all are as much a hole as frames that never came.
        heard = np.isfinite(piece.frames).any(axis=1)
        broken, last_heard = _breaks(last_heard, times[heard], first.rate)
        found.gaps.extend(numbers[heard][broken].tolist())
        try:
            update = session.push(piece.frames, piece.times)
        except DataError as error:
            raise DataError(f"{first.name}: {error}") from error
        found.segments.extend(update.segments)
        found.notices.extend(update.notices)
        if labels:
            labels.add(times, update.segments)
    found.segments.extend(last := session.end())
    found.notices.extend(session.take_notices())
    return replace(found, frames=session.next, label_file=labels.text(last) if labels else "")


def _breaks(last: Floats, times: Floats, rate: float) -> tuple[Ints, Floats]:
    """Which of `times` follow a break, and the new `last`.

    `last` is one time, or none before the first piece.
    """
    clock = np.concatenate([last, times])
    return breaks(clock, rate) - len(last), clock[-1:]
