"""Read a table in which each row is one sensor's, as if each sensor had a file of its own.

Either a column says whose a row is, or each sensor has its own columns and leaves the rest empty.
Where one sensor is in nearly every row, the rows stay the frames and the others are filled in.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from motionwire import wording
from motionwire.arrays import Floats, Mask
from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.parsers import landmarks, sensor_files
from motionwire.formats.sources import InputFile
from motionwire.formats.tables import columns, roles
from motionwire.formats.tables.cells import RowBlock, as_name
from motionwire.formats.tables.columns import Column
from motionwire.formats.tables.rows import Subjects
from motionwire.formats.tables.times import FileRecording
from motionwire.formats.tables.vocabulary import MISSING, SENSOR_TITLE
from motionwire.signals import body, merging, names, timing

_MOST_SENSORS = 32
_MOST_ROWS_IN_TURN = 200
"""Sensors that record together take turns at least this often, even in batches."""
_FIRST_ROWS = 18
"""Two rounds of up to nine sensors."""
_TELLING_ROWS = 1000
_STRAY = 0.1
"""The share of a sensor's rows that may lack one of its values, or have another sensor's."""
_MOST_SHARE = 0.75
"""Of the rows. A sensor that is in more of them only loses samples."""
_NEARLY_ALL = 0.9
"""Of the rows. Where one sensor is in as many, the rows stay the frames."""

_Plan = tuple[Column, ...]
_Read = Callable[[str, _Plan, Iterable[RowBlock], Options], Iterator[FileRecording]]


class _Sensor(NamedTuple):
    plan: _Plan
    rows: RowBlock


class Mixing(NamedTuple):
    """How a table mixes its sensors."""

    split: Callable[[RowBlock], dict[str, _Sensor]]
    channels: tuple[str, ...] | None = None
    """In the table's order, if each sensor has its own."""


class FastAndSlow(NamedTuple):
    """The channels of a sensor that is in nearly every row, and of each slower one."""

    fast: list[str]
    slow: list[list[str]]


def mixing_in(plan: _Plan, block: RowBlock, options: Options) -> Mixing | FastAndSlow | None:
    if (column := _column_in(plan, block)) is not None:
        return Mixing(partial(_by_column, plan, column))
    tags = [n for n, column in enumerate(plan[: block.frame.width]) if _may_tag(column, block, n)]
    blanks = _starts_with_blanks(plan, block)
    if not (tags or blanks) or _has_points(plan):
        return None
    plan = roles.confirmed(plan, block, options, [])
    if blanks and (groups := _taking_turns(plan, block)):
        if _filled(plan, block, groups[0]).mean() >= _NEARLY_ALL:
            fast, *slow = ([plan[n].name for n in own] for own in groups)
            return FastAndSlow(fast, slow)
        channels = tuple(column.name for column in plan if column.role == "channel")
        return Mixing(partial(_by_blanks, plan, groups), channels)
    if (subject := columns.best(plan, "subject")) is not None and _comes_round(block, subject):
        return None  # people take turns
    top = block.rows(np.arange(min(_TELLING_ROWS, len(block.lines))))
    for n in tags:
        if plan[n].role not in ("channel", "label") and _tells_sensors(plan, top, n):
            return Mixing(partial(_by_column, plan, n))
    return None


def _column_in(plan: Sequence[Column], block: RowBlock) -> int | None:
    """The column that says whose each row is, if the rows of several sensors are mixed."""
    for n, column in enumerate(plan[: block.frame.width]):
        if not SENSOR_TITLE.fullmatch(column.name) or columns.best(plan, "clock") is None:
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


def _may_tag(column: Column, block: RowBlock, n: int) -> bool:
    """Whether a column that its title does not explain could say whose each row is."""
    is_text = column.role == "channel" and not block.series[n].dtype.is_numeric()
    return (is_text or column.role == "other" or not column.name) and _comes_round(block, n)


def _comes_round(block: RowBlock, n: int) -> bool:
    """Whether the first rows keep changing between a few values."""
    cells = block.series[n].head(_FIRST_ROWS).to_list()
    changes = sum(one != after for one, after in pairwise(cells))
    return 2 * len(set(cells)) <= len(cells) and 3 * changes > len(cells)


def _tells_sensors(plan: _Plan, block: RowBlock, n: int) -> bool:
    """Whether its values are sensors' names, or rows are far more like the last with their value
    than like the row above. In one signal the row above is the nearest, whatever a flag does."""
    starts, found = block.runs(n)
    if not all(found) or len(set(found)) > _MOST_SENSORS:
        return False
    if all(re.fullmatch(body.SENSOR_NAME, names.tidy(name)) for name in set(found)):
        return True
    channels = [at for at, column in enumerate(plan) if column.role == "channel"]
    if not channels:
        return False
    frames = np.column_stack([block.numbers(at, plan[at].title) for at in channels])
    owners = np.repeat(found, np.diff(starts, append=len(block.lines)))
    own = np.vstack([np.diff(frames[owners == name], axis=0) for name in set(found)])
    across = frames[starts[1:]] - frames[starts[1:] - 1]
    within, between = (np.median(np.nansum(np.abs(steps), axis=1)) for steps in (own, across))
    return bool(2 * within < between)


def _by_column(plan: _Plan, column: int, table: RowBlock) -> dict[str, _Sensor]:
    starts, found = table.runs(column)
    spelled = {cell: names.tidy(cell).removeprefix("type_") for cell in set(found)}
    distinct, numbers = np.unique([spelled[cell] for cell in found], return_inverse=True)
    if len(distinct) > _MOST_SENSORS:
        raise DataError(f"{table.name} has rows of more than {_MOST_SENSORS} sensors")
    owners = np.repeat(numbers, np.diff(starts, append=len(table.lines)))
    sensors = {}
    for number, name in enumerate(distinct.tolist()):
        rows = table.rows(np.flatnonzero(owners == number))
        sensors[f"sensor_{name}" if name[:1].isdigit() else name] = _Sensor(plan, rows)
    return sensors


def _starts_with_blanks(plan: _Plan, block: RowBlock) -> bool:
    """A look at three rows clears most tables."""
    return any(
        column.role == "channel" and str(cell).strip().lower() in MISSING
        for row in block.frame.head(3).rows()
        for column, cell in zip(plan, row, strict=False)
        if not isinstance(cell, float) or np.isnan(cell)
    )


def _has_points(plan: _Plan) -> bool:
    """A joint or a hand that comes and goes is out of view."""
    parts = body.describe([column.name for column in plan])
    return bool(parts.joints or parts.hands or len(landmarks.numbered(plan)) > _MOST_SENSORS)


def _taking_turns(plan: _Plan, block: RowBlock) -> list[list[int]]:
    """The columns of each sensor, if some sensor is regularly left out of the rows.

    A sensor that is in most rows comes first.
    """
    groups: list[tuple[Mask, list[int]]] = []
    for n in (n for n, column in enumerate(plan) if column.role == "channel"):
        filled = _filled(plan, block, [n])
        for rows, own in groups:
            if np.count_nonzero(rows != filled) <= _STRAY * np.count_nonzero(rows | filled):
                own.append(n)
                break
        else:
            groups.append((filled, [n]))
        if len(groups) > _MOST_SENSORS:
            return []
    turning = [(rows, own) for rows, own in groups if _comes_in_turn(rows)]
    if not turning:
        return []
    in_turn = {n for _, own in turning for n in own}
    rest = [n for _, own in groups for n in own if n not in in_turn]
    sensors = [own for _, own in turning]
    if any(rows.mean() > _MOST_SHARE for rows, _ in groups):
        # Slower sensors beside a fast one. A lone column is more likely a mark or a count.
        slower = any(len(own) > 1 for own in sensors) and columns.best(plan, "clock") is not None
        return [rest, *sensors] if slower else []
    sensors[0] += rest
    shared = np.sum([rows for rows, _ in turning], axis=0) > 1
    placed = columns.best(plan, "clock") is not None or shared.mean() <= _STRAY
    return sensors if len(sensors) > 1 and placed else []


def _filled(plan: _Plan, block: RowBlock, own: Sequence[int]) -> Mask:
    filled: Mask = ~np.all([np.isnan(block.numbers(n, plan[n].title)) for n in own], axis=0)
    return filled


def _comes_in_turn(rows: Mask) -> bool:
    if rows.mean() > _MOST_SHARE:
        return False
    starts = np.flatnonzero(np.diff(rows, prepend=False) & rows)
    often = len(starts) > 2 and np.median(np.diff(starts)) <= _MOST_ROWS_IN_TURN
    return bool(often and rows[starts[0] : starts[-1]].mean() <= _MOST_SHARE)


def _by_blanks(plan: _Plan, groups: Sequence[list[int]], table: RowBlock) -> dict[str, _Sensor]:
    sensors: dict[str, _Sensor] = {}
    for own in groups:
        kept = [n for n, column in enumerate(plan) if n in own or column.role != "channel"]
        rows = table.rows(np.flatnonzero(_filled(plan, table, own)))
        if not len(rows.lines):
            raise DataError(f"{table.name} has no values of {plan[own[0]].title}")
        stem = names.stems(plan[own[0]].name)[-1]
        sensors[stem if stem and stem not in sensors else plan[own[0]].name] = _Sensor(
            tuple(plan[n] for n in kept), replace(rows, frame=rows.frame[:, kept])
        )
    return sensors


def merged(
    source: InputFile,
    plan: _Plan,
    mixing: Mixing | FastAndSlow,
    blocks: Iterator[RowBlock],
    read: _Read,
    options: Options,
) -> Iterator[FileRecording]:
    """A recording for each take and subject."""
    takes = (RowBlock.joined(list(own)) for _, own in groupby(blocks, lambda block: block.name))
    if isinstance(mixing, FastAndSlow):
        yield from (_filled_in(each, mixing) for each in read(source.name, plan, takes, options))
        return
    subjects = Subjects()
    for take in takes:
        name = take.name
        notes: list[str] = []
        sensors = mixing.split(_with_subjects(plan, take, subjects, notes))
        lone = {s: own.rows.place(0) for s, own in sensors.items() if len(own.rows.lines) == 1}
        notes += [
            f"{place}: the only row of {sensor} is left out" for sensor, place in lone.items()
        ]
        sensors = {sensor: own for sensor, own in sensors.items() if sensor not in lone}
        if not sensors:
            raise DataError(f"{name} has no sensor with more than one row")
        by_subject: dict[str | None, dict[str, FileRecording]] = defaultdict(dict)
        for sensor, recordings in _read_each(source.name, sensors, read, options).items():
            for recording in recordings:
                kept = recording if mixing.channels else _with_values(recording)
                by_subject[recording.subject][sensor] = replace(kept, name=f"{name} ({sensor})")
        for parts in by_subject.values():
            streams = {sensor: iter([parts[sensor]]) for sensor in sensors if sensor in parts}
            [whole] = sensor_files.merged(name, streams, options, source.budget, whole=True)
            if not (whole.label or whole.intervals):  # it may be typed once, in any sensor's row
                whole = replace(
                    whole, label=next((p.label for p in parts.values() if p.label), None)
                )
            whole = replace(whole, notes=(*whole.notes, *notes), regridded=True)
            yield _as_in_table(whole, parts, mixing.channels) if mixing.channels else whole


def _with_subjects(plan: _Plan, table: RowBlock, subjects: Subjects, notes: list[str]) -> RowBlock:
    """With its subject in every row: one that is typed once is in only one sensor's rows."""
    if (column := columns.best(plan[: table.frame.width], "subject")) is None:
        return table
    starts, found = subjects.runs(table, column, notes)
    runs = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(table.lines)))
    cells = pl.Series(table.series[column].name, [as_name(name) for name in found]).gather(runs)
    return replace(table, frame=table.frame.with_columns(cells))


def _filled_in(recording: FileRecording, sensors: FastAndSlow) -> FileRecording:
    """With each sensor's values in the rows of the others."""
    frames, times = recording.frames.copy(), recording.frame_times
    groups = [
        [n for n, channel in enumerate(recording.channels) if channel in own]
        for own in (sensors.fast, *sensors.slow)
    ]
    present = [np.asarray(np.isfinite(frames[:, own]).any(axis=1), bool) for own in groups]
    fast, slow = present[0], np.asarray(np.any(present[1:], axis=0), bool)
    # Where no slow sensor has the row either, the fast one lost a sample.
    wanted = [slow & ~fast, *(~rows for rows in present[1:])]
    for start, end in pairwise([0, *timing.breaks(times, recording.rate), len(times)]):
        for own, has, lacks in zip(groups, present, wanted, strict=True):
            known, empty = (start + np.flatnonzero(rows[start:end]) for rows in (has, lacks))
            if len(known):
                samples = replace(
                    recording,
                    frames=frames[known[:, None], own],
                    channels=tuple(recording.channels[n] for n in own),
                    times=times[known],
                    intervals=(),
                )
                frames[empty[:, None], own] = _values_at(times[empty], samples)
    rate = timing.rate_of(times[fast]) if wanted[0].any() else None
    slower = wording.listed([channel for own in sensors.slow for channel in own])
    notes = (*recording.notes, f"interpolated onto the rows of a faster sensor: {slower}")
    return replace(recording, frames=frames, rate=rate or recording.rate, notes=notes)


def _values_at(times: Floats, samples: FileRecording) -> Floats:
    """Interpolated as in merging, and held for a moment before the first and after the last."""
    sensor = merging.SensorSamples(samples.channels, samples.rate)
    sensor.add(samples.frame_times, samples.frames)
    held = np.clip(times, sensor.times[0], sensor.times[-1])
    return sensor.at(np.where(np.abs(held - times) <= merging.LONGEST_BRIDGE, held, times))


def _read_each(
    name: str, sensors: dict[str, _Sensor], read: _Read, options: Options
) -> dict[str, list[FileRecording]]:
    """The sensor with the most rows shows the clock's unit. A slow one's steps would mislead."""
    counts = {sensor: len(own.rows.lines) for sensor, own in sensors.items()}
    timed = all(columns.best(own.plan, "clock") is not None for own in sensors.values())
    if not timed and max(counts.values()) - min(counts.values()) > 1:
        raise DataError(
            f"{name}: its sensors take turns, but have different numbers of rows, so it needs a "
            "column of times (option time_column)"
        )
    found: dict[str, list[FileRecording]] = {}
    for sensor in sorted(sensors, key=lambda sensor: -counts[sensor]):
        (plan, rows), chosen = sensors[sensor], options
        if 2 * counts[sensor] < max(counts.values()):
            tick = next(iter(found.values()))[0].tick
            unit = f"{tick:g}s" if tick >= 1 else f"{tick / 1e-9:.0f}ns"
            chosen = replace(options, time_unit=unit)
        found[sensor] = list(read(name, plan, [rows], chosen))
    return {sensor: found[sensor] for sensor in sensors}


def _as_in_table(
    whole: FileRecording, parts: dict[str, FileRecording], order: Sequence[str]
) -> FileRecording:
    """With the table's own names and order: merging puts a sensor's name before a bare `x`."""
    given = [channel for part in parts.values() for channel in part.channels]
    channels = tuple(channel for channel in order if channel in given)
    units = {channel: unit for part in parts.values() for channel, unit in part.units.items()}
    frames = whole.frames.take([given.index(channel) for channel in channels], axis=1)
    return replace(whole, frames=frames, channels=channels, units=units)


def _with_values(recording: FileRecording) -> FileRecording:
    """A sensor leaves the columns of the others empty."""
    kept = np.flatnonzero(np.isfinite(recording.frames).any(axis=0))
    channels = tuple(recording.channels[n] for n in kept)
    return replace(recording, frames=recording.frames[:, kept], channels=channels)
