"""Keypoints in COCO's lists of x, y and confidence: OpenPose's frames, and results for a video."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from motionwire.arrays import Floats
from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.parsers import tabular
from motionwire.formats.sources import InputFile
from motionwire.formats.tables.times import FileRecording

_People = Sequence[Sequence[float]]
"""The keypoints of each person in one frame."""


def is_openpose(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("people"), list)


def are_coco_results(items: Any) -> bool:
    first = items[0] if isinstance(items, list) and items else None
    return isinstance(first, dict) and "keypoints" in first and "image_id" in first


def read_openpose(
    source: InputFile, frames: Mapping[int, Any], options: Options
) -> Iterator[FileRecording]:
    """`frames` has each frame's document, by its number."""
    found = {}
    notes: list[str] = []
    for number, document in frames.items():
        people = document["people"]
        found[number] = [p.get("pose_keypoints_2d") or p.get("pose_keypoints") for p in people]
        if not notes and any(
            p.get("hand_left_keypoints_2d") or p.get("face_keypoints_2d") for p in people
        ):
            notes.append("the keypoints of the hands and the face are left out")
    return _read(source, found, options, "openpose", notes)


def read_coco(source: InputFile, items: Sequence[Any], options: Options) -> Iterator[FileRecording]:
    """An image's number is the last in its id, as in `frame_12.jpg`."""
    frames = defaultdict(list)
    videos = set()
    for item in items:
        found = re.fullmatch(r"(.*\D|)(\d{1,15})\D*", str(item["image_id"])[-200:])
        videos.add(found and found[1])
        if not found or len(videos) > 1:
            raise DataError(f"{source.name}: the images must be numbered frames of one video")
        frames[int(found[2])].append(item["keypoints"])
    return _read(source, frames, options, "coco", [])


def _read(
    source: InputFile,
    frames: Mapping[int, _People],
    options: Options,
    format: str,
    notes: list[str],
) -> Iterator[FileRecording]:
    numbers = sorted(frames)
    size = next((len(person) for people in frames.values() for person in people if person), 0)
    if not size:
        raise DataError(f"{source.name} has no frame in which a person was found")
    source.budget.spend(source.name, len(numbers), size)
    values = np.full((len(numbers), size), np.nan, np.float32)
    last = None
    for row, number in zip(values, numbers, strict=True):
        if people := [np.array(p, np.float32).reshape(-1, 3) for p in frames[number] if p]:
            last = _followed(people, last)
            row[:] = last.ravel()
    if any(len(people) > 1 for people in frames.values()):
        notes.append("several people are in view: the largest in the first frame is followed")
    titles = [f"point_{n}_{field}" for n in range(size // 3) for field in ("x", "y", "confidence")]
    table = pl.DataFrame(values, titles, orient="row").insert_column(0, pl.Series("frame", numbers))
    blocks = [tabular.block_of(source.name, table)]
    return tabular.read_table(source, ("frame", *titles), blocks, options, format, notes)


def _followed(people: Sequence[Floats], last: Floats | None) -> Floats:
    """Trackers list people in any order, so take the one nearest to where ours was."""

    def smallness(person: Floats) -> float:
        seen = person[person[:, 2] > 0, :2]
        return -float(np.ptp(seen, axis=0).sum()) if len(seen) else 0.0

    def distance(person: Floats) -> float:
        assert last is not None
        both = (person[:, 2] > 0) & (last[:, 2] > 0)
        return float(np.abs(person - last)[both, :2].mean()) if both.any() else np.inf

    return (
        people[0] if len(people) == 1 else min(people, key=smallness if last is None else distance)
    )
