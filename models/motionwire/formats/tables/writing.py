"""Write tables that spreadsheets and our own reader both take as they were meant."""

import csv
import io
from collections.abc import Iterable, Mapping
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import polars as pl

from motionwire.errors import DataError
from motionwire.formats.tables.cells import FORMULA, as_name
from motionwire.formats.tables.preamble import layout_comment
from motionwire.signals.recording import Recording

LAYOUT_KEY = "motionwire.layout"
"""In the metadata of a Parquet file, which has no comments."""


def write(path: str | Path, recording: Recording, *, label_column: bool = False) -> None:
    """Save a recording with its units, layout, labels and subject: as CSV, or as `.parquet`.

    With `label_column` it has one even if that is empty, which says that it shows no action.
    """
    path = Path(path)
    table = [pl.Series("time", np.round(recording.frame_times, 6))]
    for channel, values in zip(recording.channels, recording.frames.T, strict=True):
        table.append(pl.Series(title(channel, recording.units), values, nan_to_null=True))
    intervals = recording.intervals
    if intervals or label_column:
        numbers = np.zeros(len(recording), np.uint32)
        for number, (_, start, end) in enumerate(intervals, 1):
            numbers[start:end] = number
        labels = [None, *(as_name(interval.label) for interval in intervals)]
        table.append(pl.Series("label", labels, pl.String).gather(numbers))
        if any(a.end == b.start and a.label == b.label for a, b in pairwise(intervals)):
            table.append(pl.Series("segment", numbers))
    if recording.subject:
        table.append(
            pl.repeat(as_name(recording.subject), len(recording), eager=True).alias("subject")
        )
    try:
        frame = pl.DataFrame(table)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix.lower() == ".parquet":
            layout = {LAYOUT_KEY: recording.layout} if recording.layout else None
            frame.write_parquet(path, metadata=layout)
        else:
            with path.open("wb") as file:
                file.write(header(frame.columns, recording.layout).encode())
                frame.write_csv(file, include_header=False)
    except (OSError, pl.exceptions.DuplicateError) as error:
        raise DataError(f"{path} cannot be written: {error}") from error


def title(channel: str, units: Mapping[str, str]) -> str:
    """A channel's name, with its unit in brackets."""
    return as_text(f"{channel} ({units[channel]})" if units.get(channel) else channel)


def header(titles: Iterable[str], layout: str | None) -> str:
    """All that stands above the rows of a recording in CSV."""
    return (layout_comment(layout) if layout else "") + csv_rows([titles])


def csv_text(columns: Mapping[str, Iterable[object]]) -> str:
    """A CSV table of equally long columns."""
    return csv_rows(chain([columns], zip(*columns.values(), strict=True)))


def csv_rows(rows: Iterable[Iterable[object]]) -> str:
    """None is an empty cell, and text stays text."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def as_text(cell: str) -> str:
    """Mark a cell that a spreadsheet would run as a formula. The reader takes the mark off."""
    return f"'{cell}" if cell.startswith(FORMULA) else cell
