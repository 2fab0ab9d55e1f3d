"""Read a table in which each row is one sensor's, as if each sensor had a file of its own."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.parsers import sensor_files
from motionwire.formats.sources import InputFile
from motionwire.formats.tables import columns
from motionwire.formats.tables.cells import RowBlock
from motionwire.formats.tables.columns import Column
from motionwire.formats.tables.times import FileRecording
from motionwire.signals import names

_SENSOR = re.compile(r"(sensor|device|imu|node|tag)(_?(id|name|type))?|type|source")
_MOST_SENSORS = 32
_MOST_ROWS_IN_TURN = 200
"""Sensors that record together take turns at least this often, even in batches."""

_Read = Callable[[str, Iterable[RowBlock]], Iterator[FileRecording]]


def column_in(plan: Sequence[Column], block: RowBlock) -> int | None:
    """The column that says whose each row is, if the rows of several sensors are mixed."""
    for n, column in enumerate(plan[: block.frame.width]):
        if not _SENSOR.fullmatch(column.name) or columns.best(plan, "clock") is None:
            continue
        if column.role == "label" or not 1 < block.series[n].n_unique() <= _MOST_SENSORS:
            continue
        if column.role == "channel" and block.holds_numbers(n) and not _cycles(block, n):
            continue
        starts, found = block.runs(n)
        in_turn = (
            len(found) > 2 * len(set(found)) and np.median(np.diff(starts)) <= _MOST_ROWS_IN_TURN
        )
        if all(found) and (in_turn or column.name.startswith("sensor")):
            return n
    return None


def _cycles(block: RowBlock, n: int) -> bool:
    """Whether numbers come round in a fixed order, as no measurement does."""
    series = block.series[n]
    return series.slice(series.n_unique()).equals(series.head(-series.n_unique()))


def merged(
    source: InputFile, column: int, blocks: Iterator[RowBlock], read: _Read, options: Options
) -> Iterator[FileRecording]:
    for name, own in groupby(blocks, lambda block: block.name):
        table = RowBlock.joined(list(own))
        starts, found = table.runs(column)
        distinct, numbers = np.unique(found, return_inverse=True)
        if len(distinct) > _MOST_SENSORS:
            raise DataError(f"{name} has rows of more than {_MOST_SENSORS} sensors")
        owners = np.repeat(numbers, np.diff(starts, append=len(table.lines)))
        streams = {}
        for number, cell in enumerate(distinct.tolist()):
            rows = table.rows(np.flatnonzero(owners == number))
            part = f"{name} ({cell})"
            recording, *others = read(part, [replace(rows, name=part)])
            if others:
                raise DataError(
                    f"{name} mixes sensors and people: split it by person (option split)"
                )
            sensor = names.tidy(cell).removeprefix("type_")
            streams[f"sensor_{sensor}" if sensor[:1].isdigit() else sensor] = iter(
                [_with_values(recording)]
            )
        yield from sensor_files.merged(name, streams, options, source.budget, whole=True)


def _with_values(recording: FileRecording) -> FileRecording:
    """A sensor leaves the columns of the others empty."""
    kept = np.flatnonzero(np.isfinite(recording.frames).any(axis=0))
    channels = tuple(recording.channels[n] for n in kept)
    return replace(recording, frames=recording.frames[:, kept], channels=channels)
