"""What the converters share: finding published files, and naming channels and labels."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from motionwire import DataError, Interval, Recording
from motionwire.arrays import Floats, Ints
from motionwire.scoring.metrics import NOTHING, runs


class Take(NamedTuple):
    recording: Recording
    """Its name becomes that of its file."""
    is_test: bool


Takes = Iterator[Take]


def every(folder: Path, pattern: str) -> list[Path]:
    """The files at any depth that fit, in order of their paths, with 2 before 10."""
    if not (found := list(folder.rglob(pattern))):
        raise DataError(f"{folder} holds no {pattern}")
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))


def only(folder: Path, pattern: str) -> Path:
    found, *others = every(folder, pattern)
    if others:
        raise DataError(f"{folder} holds more than one {pattern}: {found} and {others[0]}")
    return found


def rows_of(path: Path, columns: int, *, skip: int = 0) -> Floats:
    """(row, column) numbers between spaces, commas or semicolons, after `skip` lines."""
    lines = re.sub("[,;]", " ", path.read_text(encoding="utf-8-sig")).splitlines()[skip:]
    rows = np.loadtxt(lines, ndmin=2)
    if rows.shape[1] != columns:
        raise DataError(f"{path} has {rows.shape[1]} numbers in a row, and {columns} are expected")
    return rows


def numbers_in(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]


def xyz(parts: Iterable[str]) -> list[str]:
    return [f"{part}_{axis}" for part in parts for axis in "xyz"]


IMU = xyz(["acc", "gyro"])


def intervals(labels: Ints, classes: Sequence[str]) -> list[Interval]:
    """From (time,) indices into `classes`, with -1 for none."""
    return [Interval(classes[code], start, end) for code, start, end in runs(labels).tolist()]


def thinned(spans: Iterable[Interval], length: int, step: int = 1) -> list[Interval]:
    """`spans` of `length` frames, on every `step`th frame. Touching ones of a label are joined."""
    labels, classes = np.full(length, NOTHING), {}
    for label, start, end in spans:
        labels[start:end] = classes.setdefault(label, len(classes))
    return intervals(labels[::step], list(classes))
