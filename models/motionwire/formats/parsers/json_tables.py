"""Find the tables in JSON that no app is known for: rows, however nested, or columns."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from motionwire.arrays import Floats
from motionwire.formats.parsers import recognising
from motionwire.formats.sources import MAX_COLUMNS
from motionwire.formats.tables import columns
from motionwire.formats.tables.cells import name_in
from motionwire.signals import names, skeletons
from motionwire.signals.points import point_in

_RATES = ("fps", "rate", "samplerate", "samplingrate", "framerate")
_NAMES = ("name", "part", "joint", "handedness", "label")
"""Keys that name an item of a list, which otherwise goes by its number."""
_AXIS = re.compile(r"(^|_|^[a-z])[xy]$|^[xy]_?\d+$")
_POINTS = re.compile(r"(?i)(pose_?)?(world_?)?(landmarks|keypoints|joints|pose|skeleton)")
_THIRD = "third value"
"""Stands for the last of `[1, 2, 3]`, until it is seen to be a depth or a confidence."""
_DEEPEST = 6
_LARGEST_MATRIX = 4
_TELLING_ROWS = 100


def rows_in(name: str, document: Any, layout: str | None) -> list[dict[str, Any]] | None:
    """A flat row for each frame, if the document holds frames of something that moves."""
    found = _lists(document)
    if len(nested := [each for each in found if isinstance(each[0], dict | list)]) == 1:
        rows = [dict(_cells(item, "", _DEEPEST)) for item in nested[0]]
    elif isinstance(document, dict) and not nested and len(set(map(len, found))) == 1:
        titles = [key for key, each in document.items() if isinstance(each, list) and len(each) > 1]
        rows = [dict(zip(titles, cells, strict=True)) for cells in zip(*found, strict=True)]
    else:
        return None
    # A folder's settings and results are JSON too.
    fullest = max(rows, key=len)
    plan = columns.plan(tuple(fullest)[:MAX_COLUMNS])
    moves = sum(bool(_AXIS.search(column.name)) for column in plan) > 1
    if not moves and columns.best(plan, "clock") is None:
        return None
    return _with_third_values_named(name, rows, layout)


def _with_third_values_named(
    name: str, rows: list[dict[str, Any]], layout: str | None
) -> list[dict[str, Any]]:
    stems = {title.removesuffix(_THIRD) for row in rows for title in row if title.endswith(_THIRD)}
    renamed = {stem + _THIRD: f"{stem}z" for stem in stems}
    points = [
        s for s in sorted(stems) if point_in(names.tidy(f"{s}x")) or skeletons.is_joint(f"{s}x")
    ]
    third = "z"
    if layout:
        third = "z" if "z" in skeletons.LAYOUTS[layout].axes else "confidence"
    elif points:
        seen = list(islice((row for row in rows if points[0] + _THIRD in row), _TELLING_ROWS))
        values = [[[row.get(s + f) for f in ("x", "y", _THIRD)] for s in points] for row in seen]
        third = recognising.third_value(name, np.array(values, np.float64))
    renamed |= {stem + _THIRD: stem + third for stem in points}
    if not renamed:
        return rows
    return [{renamed.get(title, title): cell for title, cell in row.items()} for row in rows]


def array_in(document: Any) -> Floats | None:
    """The document's one list, if it is numbers in the shape (time, channel) or of a skeleton."""
    try:
        (frames,) = _lists(document)
        array = np.array(frames, np.float64)
    except (ValueError, TypeError):
        return None
    # A small matrix may well be a calibration.
    is_frames = array.ndim == 3 or (array.ndim == 2 and len(array) > _LARGEST_MATRIX)
    return array if is_frames else None


def _lists(document: Any) -> list[list[Any]]:
    values = document.values() if isinstance(document, dict) else [document]
    return [value for value in values if isinstance(value, list) and len(value) > 1]


def rate_in(document: Any) -> float | None:
    fields = document.items() if isinstance(document, dict) else ()
    rates = (value for key, value in fields if names.key(key) in _RATES)
    return next((float(rate) for rate in rates if type(rate) in (int, float) and rate > 0), None)


def label_in(document: Any) -> str | None:
    if not isinstance(document, dict):
        return None
    texts = {key: value for key, value in document.items() if type(value) in (str, int)}
    n = columns.best(columns.plan(tuple(texts)), "label")
    return None if n is None else name_in(list(texts.values())[n]) or None


def _cells(value: Any, title: str, depth: int) -> Iterator[tuple[str, Any]]:
    """`{"acc": {"x": 1}}` as `acc_x`, and `{"landmarks": [[1, 2, 3], ...]}` as `landmarks_0_x`."""
    if not isinstance(value, dict | list):
        if value is not None:
            yield title, value
    elif depth:
        for key, item in _items(value):
            # A joint's name says all, in whatever list it stands.
            alone = skeletons.joint_key(key) in skeletons.JOINT_KEYS and _POINTS.fullmatch(title)
            yield from _cells(item, key if alone else f"{title}_{key}".strip("_"), depth - 1)


def _items(value: Mapping[str, Any] | list[Any]) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, list):
        yield from value.items()
    elif len(value) in (2, 3) and not any(isinstance(item, dict | list) for item in value):
        yield from zip(("x", "y", _THIRD), value, strict=False)
    else:
        own = [_name(item) for item in value]
        if None not in own and len(set(own)) == len(own):
            for name, item in zip(own, value, strict=True):
                yield str(name), {key: each for key, each in item.items() if each != name}
        else:
            yield from ((str(n) if len(value) > 1 else "", item) for n, item in enumerate(value))


def _name(item: Any) -> str | None:
    keys = _NAMES if isinstance(item, dict) else ()
    return next((item[key] for key in keys if isinstance(item.get(key), str)), None)
