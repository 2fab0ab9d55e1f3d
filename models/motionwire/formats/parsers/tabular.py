"""Read the files that hold one table: delimited text and Parquet."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from motionwire import wording
from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.parsers import (
    apps,
    clip_rows,
    landmarks,
    recognising,
    sensor_logger,
    sensor_rows,
)
from motionwire.formats.sources import InputFile
from motionwire.formats.tables import columns, delimited, rows, takes, writing
from motionwire.formats.tables.cells import RowBlock
from motionwire.formats.tables.columns import Column
from motionwire.formats.tables.preamble import Stated
from motionwire.formats.tables.times import FileRecording
from motionwire.signals import skeletons, units
from motionwire.signals.names import AXES

BLOCK_VALUES = 2**20
_NOTHING_STATED = Stated()


def read_text(source: InputFile, options: Options, whole: bool) -> Iterator[FileRecording]:
    notes: list[str] = []
    with source.open() as file:
        dialect, blocks = delimited.parse(source.name, file, options, notes, source.budget)
        blocks = _together(blocks) if whole else blocks
        yield from read_table(
            source, dialect.titles, blocks, options, "csv", notes, dialect.units, dialect.stated
        )


def read_parquet(source: InputFile, options: Options, whole: bool) -> Iterator[FileRecording]:
    try:
        file = source.path or source.content()
        table = pl.scan_parquet(file, glob=False)
        stated = Stated(layout=pl.read_parquet_metadata(file).get(writing.LAYOUT_KEY))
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
        yield from read_table(source, tuple(schema), blocks, options, "parquet", [], stated=stated)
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
    stated: Stated = _NOTHING_STATED,
) -> Iterator[FileRecording]:
    """Recordings from the rows of any kind of file."""
    app, plan = apps.describe(source.stem, _renamed(source, titles, options, notes), unit_row)
    plan = columns.assigned(source.name, _with_length_unit(plan, stated.length_unit), options)
    folded = clip_rows.channels_in(plan)
    if folded and not options.needs(plan[min(map(min, folded.values()))].name):
        plan, blocks = clip_rows.unfolded(plan, blocks, source.budget)
        notes.append("each row is read as a clip, as its columns number the samples")
    else:
        blocks = takes.split(plan, iter(blocks), options, source.budget, notes)
    if (point := landmarks.point_column(plan)) is not None:
        plan, blocks = landmarks.widened(plan, point, blocks, source.budget)
    if (first := next(blocks, None)) is None:
        raise DataError(f"{source.name} has no rows of numbers")
    layout = skeletons.layout_named(stated.layout) if stated.layout else None
    guessed = None if options.layout else recognising.layout_of(plan, first, options, notes)
    if guessed and skeletons.LAYOUTS[guessed].in_picture:
        layout = layout or guessed
    plan = landmarks.named(plan, options.layout or guessed)
    blocks = landmarks.without_unseen(plan, chain([first], blocks))
    format = app if app and format == "csv" else format

    def read(
        name: str, plan: tuple[Column, ...], own: Iterable[RowBlock], options: Options
    ) -> Iterator[FileRecording]:
        return rows.recordings(name, plan, own, options, format, notes, stated.rate)

    if mixing := sensor_rows.mixing_in(plan, first, options):
        pieces = sensor_rows.merged(source, plan, mixing, blocks, read, options)
    else:
        pieces = read(source.name, plan, blocks, options)
    if layout:
        pieces = (replace(piece, layout=layout) for piece in pieces)
    return map(sensor_logger.from_table, pieces) if format == sensor_logger.FORMAT else pieces


def _renamed(
    source: InputFile, titles: tuple[str, ...], options: Options, notes: list[str]
) -> tuple[str, ...]:
    # In a folder, a pair may be meant for another file.
    absent = [old for old in options.renames if columns.find(columns.plan(titles), old) is None]
    if absent:
        notes.append(f"there is no column {wording.listed(absent)} to rename")
    return columns.renamed(source.name, titles, options)


def _with_length_unit(plan: tuple[Column, ...], unit: str) -> tuple[Column, ...]:
    if not unit:
        return plan
    return tuple(
        replace(column, unit=column.unit or units.standard(unit))
        if column.name.endswith(AXES) and "rotation" not in column.name
        else column
        for column in plan
    )


def block_of(name: str, frame: pl.DataFrame, start: int = 0) -> RowBlock:
    """Rows that come from no line of text, numbered from 1."""
    return RowBlock(name, frame, np.arange(start + 1, start + 1 + frame.height))


def _together(blocks: Iterator[RowBlock]) -> Iterator[RowBlock]:
    if parts := list(blocks):
        yield RowBlock.joined(parts)
