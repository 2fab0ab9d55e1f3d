"""Segment a recording that comes in pieces, so that memory does not grow with its frames.

`formats` is imported on use: frames that are in memory need no polars.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, groupby, islice, takewhile
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.cores import in_order
from motionwire.errors import DataError
from motionwire.signals.recording import Recording
from motionwire.signals.timing import breaks
from motionwire.stream.results import Segment

if TYPE_CHECKING:
    from motionwire.stream.model import StreamModel

HELD_PIECES = 16
"""A recording of fewer is read whole, for a thread. A longer one is followed as it is read."""


@dataclass(frozen=True)
class Segmented:
    name: str
    segments: list[Segment] = field(default_factory=list)
    gaps: list[int] = field(default_factory=list)
    """The frame at which each hole in the sound signal begins, or its clock is reset."""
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
    """Segment each recording in files, folders or zips, on all cores and in order.

    The other keywords are those of `read`.
    """
    from motionwire.formats.reader import groups, read_chunks

    places = deque[tuple[Path, Recording]]()

    def recordings() -> Iterator[Iterable[Recording]]:
        for group in groups(path, **options):
            chunks = read_chunks(group, model=model, **options)
            for _, pieces in groupby(chunks, lambda piece: (piece.name, piece.subject)):
                first = next(pieces)
                places.append((group[0].parent if group[1:] else group[0], _first_frame(first)))
                yield chain([first], pieces)  # noqa: B031

    for found in follow_each(model, recordings(), min_confidence, label_format):
        yield SegmentedFile(*places.popleft(), found)


def follow_each(
    model: "StreamModel",
    recordings: Iterable[Iterable[Recording]],
    min_confidence: float | None = None,
    label_format: str | None = None,
) -> Iterator[Segmented]:
    """`follow` the pieces of each recording, on all cores and in order."""
    run = partial(follow, model, min_confidence=min_confidence, label_format=label_format)
    abandoned = Event()

    def jobs() -> Iterator[Callable[[], Segmented]]:
        for number, pieces in enumerate(map(iter, recordings)):
            held = list(islice(pieces, HELD_PIECES))
            if number == 0 and held:  # compile here, where Ctrl-C can stop it
                run([held[0].cut(0, 1)])
            if len(held) < HELD_PIECES:
                yield partial(run, takewhile(lambda _: not abandoned.is_set(), held))
            else:
                yield partial(replace, run(chain(held, pieces)))

    try:
        yield from in_order(jobs())
    finally:
        abandoned.set()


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
    from motionwire.stream.inference import readout  # here, as it loads numba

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
    last_heard = _Heard(np.empty(0, int), np.empty(0))
    for piece in chain([first], pieces):
        numbers = session.next + np.arange(len(piece))
        times = numbers / first.rate if piece.times is None else piece.times
        try:
            readings, given = session.trace(piece.frames, piece.times)
        except DataError as error:
            raise DataError(f"{first.name}: {error}") from error
        # Frames with no sound value are as much a hole as frames that never came.
        heard = np.isfinite(piece.frames).any(axis=1)
        if not model.manifest.settings["repeats"]:  # a counter's reading is also blank at rest
            heard &= readings[:, readout.CONFIDENCE] > 0
        gaps, last_heard = _gaps(last_heard, _Heard(numbers[heard], times[heard]), first.rate)
        found.gaps.extend(gaps.tolist())
        found.segments.extend(segments := [segment for segment, _ in given])
        if labels:
            labels.add(times, segments)
    found.segments.extend(last := session.end())
    found.notices.extend(session.take_notices())
    return replace(found, frames=session.next, label_file=labels.text(last) if labels else "")


class _Heard(NamedTuple):
    numbers: Ints
    times: Floats


def _gaps(last: _Heard, heard: _Heard, rate: float) -> tuple[Ints, _Heard]:
    """The frames at which gaps begin, and the new `last`: one frame, or none before the first."""
    numbers, times = np.append(last.numbers, heard.numbers), np.append(last.times, heard.times)
    return numbers[breaks(times, rate) - 1] + 1, _Heard(numbers[-1:], times[-1:])
