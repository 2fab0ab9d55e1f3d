"""Read the files that hold one table: delimited text and Parquet."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.parsers import apps, landmarks, sensor_logger
from motionwire.formats.sources import Source
from motionwire.formats.tables import delimited, rows
from motionwire.formats.tables.cells import Block
from motionwire.formats.tables.times import FileRecording
from motionwire.signals import skeletons

BLOCK_VALUES = 2**20


def read_text(source: Source, options: Options, whole: bool) -> Iterator[FileRecording]:
    notes: list[str] = []
    with source.open() as file:
        dialect, blocks = delimited.parse(source.name, file, options.columns, notes)
        declared = re.search(r"(?m)^# *layout: *(\w+)", "\n".join(dialect.preamble))
        layout = skeletons.layout_named(declared[1]) if declared else None
        blocks = _together(blocks) if whole else blocks
        for piece in read_table(
            source, dialect.titles, blocks, options, "csv", notes, dialect.units
        ):
            yield replace(piece, layout=layout) if layout else piece


def read_parquet(source: Source, options: Options, whole: bool) -> Iterator[FileRecording]:
    try:
        table = pl.scan_parquet(source.path or io.BytesIO(source.content()), glob=False)
        schema, count = table.collect_schema(), table.select(pl.len()).collect().item()
        if nested := [title for title, dtype in schema.items() if dtype.is_nested()]:
            raise DataError(
                f"{source.name}: the column {nested[0]} holds lists, not one value a row"
            )
        source.budget.spend(source.name, count, len(schema))
        step = max(1, count if whole else 4 * BLOCK_VALUES // max(1, len(schema)))
        blocks = (
            block_of(source.name, table.slice(start, step).collect(), start)
            for start in range(0, count, step)
        )
        yield from read_table(source, tuple(schema), blocks, options, "parquet", [])
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise DataError(f"{source.name} is not a Parquet file that can be read: {error}") from error


def read_table(
    source: Source,
    titles: tuple[str, ...],
    blocks: Iterable[Block],
    options: Options,
    format: str,
    notes: list[str],
    unit_row: tuple[str, ...] = (),
) -> Iterator[FileRecording]:
    """Recordings from the rows of any kind of file."""
    app, plan = apps.describe(source.stem, titles, unit_row)
    if (point := landmarks.point_column(plan)) is not None:
        plan, blocks = landmarks.widened(plan, point, iter(blocks), source.budget)
    plan = landmarks.named(plan, options.layout)
    format = app if app and format == "csv" else format
    pieces = rows.recordings(source.name, plan, blocks, options, format, notes)
    return map(sensor_logger.in_order, pieces) if format == sensor_logger.FORMAT else pieces


def block_of(name: str, frame: pl.DataFrame, start: int = 0) -> Block:
    """Rows that come from no line of text, numbered from 1."""
    return Block(name, frame, np.arange(start + 1, start + 1 + frame.height))


def _together(blocks: Iterator[Block]) -> Iterator[Block]:
    if parts := list(blocks):
        yield Block.joined(parts)
