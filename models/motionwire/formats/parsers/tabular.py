"""Read the files that hold one table: delimited text and Parquet."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.parsers import apps, landmarks, sensor_logger
from motionwire.formats.sources import InputFile
from motionwire.formats.tables import delimited, rows, writing
from motionwire.formats.tables.cells import RowBlock
from motionwire.formats.tables.times import FileRecording
from motionwire.signals import skeletons

BLOCK_VALUES = 2**20


def read_text(source: InputFile, options: Options, whole: bool) -> Iterator[FileRecording]:
    notes: list[str] = []
    with source.open() as file:
        dialect, blocks = delimited.parse(source.name, file, options.columns, notes, source.budget)
        layout = skeletons.layout_named(dialect.layout) if dialect.layout else None
        blocks = _together(blocks) if whole else blocks
        for piece in read_table(
            source, dialect.titles, blocks, options, "csv", notes, dialect.units
        ):
            yield replace(piece, layout=layout) if layout else piece


def read_parquet(source: InputFile, options: Options, whole: bool) -> Iterator[FileRecording]:
    try:
        file = source.path or source.content()
        table = pl.scan_parquet(file, glob=False)
        declared = pl.read_parquet_metadata(file).get(writing.LAYOUT_KEY)
        layout = skeletons.layout_named(declared) if declared else None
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
        for piece in read_table(source, tuple(schema), blocks, options, "parquet", []):
            yield replace(piece, layout=layout) if layout else piece
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise DataError(f"{source.name} is not a Parquet file that can be read: {error}") from error


def read_table(
    source: InputFile,
    titles: tuple[str, ...],
    blocks: Iterable[RowBlock],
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
    if landmarks.may_be_a_hand(plan):
        notes.append(
            "if the numbered points are a hand's, say whose, such as mediapipe_hand_image "
            "(option layout)"
        )
    format = app if app and format == "csv" else format
    pieces = rows.recordings(source.name, plan, blocks, options, format, notes)
    return map(sensor_logger.from_table, pieces) if format == sensor_logger.FORMAT else pieces


def block_of(name: str, frame: pl.DataFrame, start: int = 0) -> RowBlock:
    """Rows that come from no line of text, numbered from 1."""
    return RowBlock(name, frame, np.arange(start + 1, start + 1 + frame.height))


def _together(blocks: Iterator[RowBlock]) -> Iterator[RowBlock]:
    if parts := list(blocks):
        yield RowBlock.joined(parts)
