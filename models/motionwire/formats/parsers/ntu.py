"""Read NTU RGB+D's `.skeleton` files."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.sources import InputFile
from motionwire.formats.tables.times import FileRecording
from motionwire.signals import skeletons

_KINECT_RATE = 30.0


def read(source: InputFile, options: Options, whole: bool) -> Iterator[FileRecording]:
    tracks = _tracks(source)
    if not tracks:
        raise DataError(f"{source.name} has no tracked body")
    # The tracker also sees bodies in chairs and bystanders; the actor is the one who moves.
    track = max(tracks, key=lambda t: np.abs(np.diff(list(t.values()), axis=0)).sum())
    named = re.search(r"(P\d{3})R\d{3}(A\d{3})", source.stem)
    notes = [f"of {len(tracks)} bodies, the one that moves most is read"] if len(tracks) > 1 else []
    yield FileRecording(
        np.array(list(track.values())),
        skeletons.LAYOUTS["kinect_v2"].channels,
        _KINECT_RATE,
        np.array(list(track)) / _KINECT_RATE,
        label=named[2] if named else None,
        subject=named[1] if named else None,
        name=source.name,
        layout="kinect_v2",
        format="ntu",
        notes=tuple(notes),
    )


def _tracks(source: InputFile) -> list[dict[int, list[float]]]:
    """Each body's joints, by frame."""
    rows = (
        (n, line.split()) for n, line in enumerate(source.text().splitlines(), 1) if line.strip()
    )
    line = 0

    def fields() -> list[str]:
        nonlocal line
        line, cells = next(rows)
        return cells

    tracks: dict[str, dict[int, list[float]]] = defaultdict(dict)
    try:
        for frame in range(int(fields()[0])):
            for _ in range(int(fields()[0])):
                body_id = fields()[0]
                values = [float(cell) for _ in range(int(fields()[0])) for cell in fields()[:3]]
                if len(values) != 75:
                    raise ValueError("a body must have 25 joints, each with x, y and z")
                tracks[body_id][frame] = values
    except StopIteration:
        raise DataError(f"{source.name} ends after line {line}, before its last frame") from None
    except ValueError as error:
        raise DataError(f"{source.name}, line {line}: {error}") from error
    return list(tracks.values())
