"""Read a recording that was saved as a file a frame, by OpenPose or by a MediaPipe script."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.parsers import json_files, keypoints, numpy_files
from motionwire.formats.sources import InputFile
from motionwire.formats.tables.times import FileRecording

_OPENPOSE = re.compile(r"(?:(.*)_)?(\d{1,15})_keypoints")
_NUMBERED = re.compile(r"(?:frame_?)?(\d{1,15})")
# One hand or two, a pose, and a pose with hands and with a face, flattened.
_ONE_FRAME = re.compile(rb"'shape': \((63|126|99|132|225|258|1662),\)")


def frame_in(source: InputFile) -> tuple[str, int] | None:
    """The recording, which is empty if it is the folder, and the number of the file's frame."""
    if source.suffix == ".json" and (found := _OPENPOSE.fullmatch(source.stem)):
        return (found[1] or "", int(found[2])) if b'"people"' in source.head else None
    if source.suffix == ".npy" and (found := _NUMBERED.fullmatch(source.stem)):
        return ("", int(found[1])) if _ONE_FRAME.search(source.head) else None
    return None


def read(name: str, files: Sequence[InputFile], options: Options) -> Iterator[FileRecording]:
    frames = {found[1]: source for source in files if (found := frame_in(source))}
    whole = replace(files[0], name=name)
    if whole.suffix == ".json":
        with json_files.checked(whole):
            documents = {number: source.json() for number, source in frames.items()}
            yield from keypoints.read_openpose(whole, documents, options)
        return
    rows = [numpy_files.load_plain(frames[number]) for number in sorted(frames)]
    if len({(row.shape, row.dtype.kind) for row in rows}) > 1:
        raise DataError(f"{name}: its files, which hold a frame each, differ in shape")
    yield from numpy_files.read_array(whole, np.stack(rows), options, "npy")
