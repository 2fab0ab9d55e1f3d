"""Read the `.ts` files of the UEA and UCR archives, in which each line is a clip."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from motionwire.arrays import Floats
from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.sources import InputFile
from motionwire.formats.tables.rows import no_clock
from motionwire.formats.tables.times import FileRecording, spelled_seconds
from motionwire.signals import timing


def read(source: InputFile, options: Options, whole: bool) -> Iterator[FileRecording]:
    header: dict[str, bool] = {}
    found = False
    for number, line in enumerate(source.text().splitlines(), 1):
        line = line.strip()
        if line.startswith("@"):
            tag, *words = line.lower().split()
            header[tag] = words[:1] == ["true"]
        elif "@data" in header and line and line[0] not in "#%":
            name = f"{source.name}, line {number}"
            try:
                yield _clip(source, name, line, header, options)
            except DataError:
                raise
            except ValueError as error:
                raise DataError(f"{name}: {error}") from error
            found = True
    if not found:
        raise DataError(f"{source.name} has no series after an @data line")


def _clip(
    source: InputFile, name: str, line: str, header: dict[str, bool], options: Options
) -> FileRecording:
    label = ""
    if header.get("@classlabel") or header.get("@targetlabel"):
        line, _, label = line.rpartition(":")
    times, rate = None, None
    if header.get("@timestamps"):
        pairs = [
            re.findall(r"\(([^(),]*),([^()]*)\)", part) for part in re.split(r"(?<=\))\s*:", line)
        ]
        stamps = [_seconds([stamp.strip() for stamp, _ in own]) for own in pairs]
        times = np.unique(np.concatenate(stamps))
        rows = [np.searchsorted(times, own) for own in stamps]
        columns = [_values([value for _, value in own]) for own in pairs]
        rate = timing.rate_of(times)
    else:
        columns = [_values(part.split(",")) for part in line.split(":")]
        rows = [np.arange(len(column)) for column in columns]
    length = max(map(len, columns)) if times is None else len(times)
    source.budget.spend(name, length, len(columns))
    frames = np.full((length, len(columns)), np.nan, np.float32)
    for column, (own, values) in enumerate(zip(rows, columns, strict=True)):
        frames[own, column] = np.where(np.abs(values) <= np.finfo(np.float32).max, values, np.nan)
    channels = options.columns or [f"channel_{n}" for n in range(len(columns))]
    return FileRecording(
        frames,
        tuple(channels),
        rate or options.rate_for(source.name),
        times - times[0] if rate and times is not None else None,
        label=label.strip() if header.get("@classlabel") else None,
        name=name,
        format="uea_ts",
        notes=() if rate else (no_clock(options.rate_for(source.name)),),
    )


def _values(cells: list[str]) -> Floats:
    return np.array(["nan" if cell.strip() == "?" else cell for cell in cells], np.float64)


def _seconds(stamps: list[str]) -> Floats:
    if not stamps:
        raise ValueError("a series has no (time, value) pairs")
    if ":" not in stamps[0]:
        return np.array(stamps, np.float64)
    seconds = spelled_seconds(pl.Series(stamps))
    if np.isnan(seconds).any():
        raise ValueError(f"{stamps[int(np.argmax(np.isnan(seconds)))]!r} is not a time")
    return seconds
