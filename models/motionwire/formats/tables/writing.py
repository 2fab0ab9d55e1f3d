"""Write tables that spreadsheets and our own reader both take as they were meant."""

import csv
import io
from collections.abc import Iterable, Mapping
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import polars as pl

from motionwire.errors import DataError
from motionwire.formats.tables.cells import FORMULA
from motionwire.formats.tables.times import seconds_of
from motionwire.signals.recording import Recording


def write(path: str | Path, recording: Recording) -> None:
    """Save a recording with its units, labels and subject: as Parquet by that suffix, else CSV."""
    path = Path(path)
    table = [pl.Series("time", np.round(seconds_of(recording), 6))]
    for channel, values in zip(recording.channels, recording.frames.T, strict=True):
        unit = recording.units.get(channel)
        title = as_text(f"{channel} ({unit})" if unit else channel)
        table.append(pl.Series(title, values, nan_to_null=True))
    if intervals := recording.intervals:
        numbers = np.zeros(len(recording), np.uint32)
        for number, (_, start, end) in enumerate(intervals, 1):
            numbers[start:end] = number
        labels = pl.Series("label", [None, *(as_text(interval.label) for interval in intervals)])
        table.append(labels.gather(numbers))
        if any(a.end == b.start and a.label == b.label for a, b in pairwise(intervals)):
            table.append(pl.Series("segment", numbers))
    if recording.subject:
        table.append(
            pl.repeat(as_text(recording.subject), len(recording), eager=True).alias("subject")
        )
    try:
        frame = pl.DataFrame(table)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix.lower() == ".parquet":
            frame.write_parquet(path)
        else:
            frame.write_csv(path)
    except (OSError, pl.exceptions.DuplicateError) as error:
        raise DataError(f"{path} cannot be written: {error}") from error


def csv_text(columns: Mapping[str, Iterable[object]]) -> str:
    """A CSV table of equally long columns. None is an empty cell, and text stays text."""
    text = io.StringIO()
    rows = chain([columns], zip(*columns.values(), strict=True))
    csv.writer(text, lineterminator="\n").writerows(
        [as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def as_text(cell: str) -> str:
    """Mark a cell that a spreadsheet would run as a formula. The reader takes the mark off."""
    return f"'{cell}" if cell.startswith(FORMULA) else cell
