"""Make recordings from the rows of a table, whatever kind of file held it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from motionwire import wording
from motionwire.arrays import Floats, Ints
from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.tables.cells import RowBlock
from motionwire.formats.tables.columns import Column, best
from motionwire.formats.tables.times import FileRecording, TimeColumn, epoch_tick, order_of_swapped
from motionwire.formats.tables.vocabulary import COUNTED_ROWS, MAYBE_COUNTERS, Role
from motionwire.signals import names
from motionwire.signals.recording import Interval

_LAST_RANK = 99
"""A role that only the values show gives way to any that a title states."""


def recordings(
    name: str,
    columns: tuple[Column, ...],
    blocks: Iterable[RowBlock],
    options: Options,
    format: str,
    notes: list[str],
) -> Iterator[FileRecording]:
    """A recording for each block, and for each subject in it."""
    table, rest = None, iter(blocks)
    for block in rest:
        table = table or _Table(columns, block, options, format, notes)
        if table.newest_first:
            block = RowBlock.joined([block, *rest])
        yield from table.recordings(block)
    if table is None:
        raise DataError(f"{name} has no rows of numbers")


class _Table:
    """What the first block showed of a table, so that every block is read alike."""

    def __init__(
        self,
        columns: tuple[Column, ...],
        first: RowBlock,
        options: Options,
        format: str,
        notes: list[str],
    ) -> None:
        self.options, self.format, self.notes = options, format, notes
        self.columns = columns = _confirmed(columns, first, options)
        self.kept = [n for n, column in enumerate(columns) if column.role == "channel"]
        self.channels = tuple(columns[n].name for n in self.kept)
        self.units = {columns[n].name: columns[n].unit for n in self.kept if columns[n].unit}
        self.clock, self.counter, self.label, self.subject, self.segment = (
            best(columns, role) for role in ("clock", "counter", "label", "subject", "segment")
        )
        self.clocks: dict[str, TimeColumn] = {}
        self.last_subject = ""
        self.first_number: float | None = None
        self.newest_first = self.clock is not None and TimeColumn(
            self.clock, columns[self.clock], options.time_unit, notes
        ).runs_backwards(first)
        if self.newest_first:
            notes.append("the newest row comes first, so the rows are read in reverse")
        if not self.kept:
            raise DataError(f"{first.name} has no columns of numbers to use as channels")
        if len(set(self.channels)) < len(self.channels):
            twice = next(name for name in self.channels if self.channels.count(name) > 1)
            raise DataError(f"{first.name} has two columns named {twice}")
        used = {*self.kept, self.clock, self.label, self.subject, self.segment}
        if unused := [c.title for n, c in enumerate(columns) if n not in used and c.title]:
            notes.append(f"not used as channels: {wording.listed(unused)}")

    def recordings(self, block: RowBlock) -> Iterator[FileRecording]:
        for subject, rows in self._by_subject(block).items():
            yield self._recording(block if rows is None else block.rows(rows), subject)

    def _by_subject(self, block: RowBlock) -> dict[str, Ints | None]:
        if self.subject is None:
            return {"": None}
        starts, found = block.runs(self.subject)
        self.last_subject = self.last_subject or next(filter(None, found), "")
        spans: dict[str, list[tuple[int, int]]] = {}
        for span, subject in zip(pairwise([*starts, len(block.lines)]), found, strict=True):
            self.last_subject = subject or self.last_subject  # typed once, on the first row
            spans.setdefault(self.last_subject, []).append(span)
        if len(spans) == 1:
            return {self.last_subject: None}
        return {s: np.concatenate([np.arange(*span) for span in own]) for s, own in spans.items()}

    def _recording(self, block: RowBlock, subject: str) -> FileRecording:
        times, rate, origin, tick = None, None, 0.0, 1.0
        if self.newest_first:
            block = block.rows(np.arange(len(block.lines))[::-1])
        if self.clock is not None:
            if subject not in self.clocks:
                column = self.columns[self.clock]
                self.clocks[subject] = TimeColumn(
                    self.clock, column, self.options.time_unit, self.notes
                )
            clock = self.clocks[subject]
            times = clock.seconds(block)
            if (order := order_of_swapped(times)) is not None:
                block, times = block.rows(order), times[order]
                self.notes.append("some rows came out of turn, and are put in time order")
            rate, origin, tick = clock.rate, clock.origin, clock.tick
        if rate is None:
            rate = self.options.rate_for(block.name)
            times, tick = self._counted_times(block, rate), 1 / rate
            origin = (self.first_number or 0.0) / rate
            self.notes.append(no_clock(rate))
        return FileRecording(
            self._frames(block),
            self.channels,
            rate,
            times,
            self._intervals(block),
            subject=subject or None,
            name=block.name,
            units=self.units,
            format=self.format,
            notes=tuple(dict.fromkeys(self.notes)),
            origin=origin,
            tick=tick,
        )

    def _frames(self, block: RowBlock) -> Floats:
        by_channel = np.empty((len(self.kept), len(block.lines)), np.float32)
        with np.errstate(over="ignore"):
            for row, n in zip(by_channel, self.kept, strict=True):
                row[:] = block.numbers(n, self.columns[n].title)
        frames = np.ascontiguousarray(by_channel.T)
        frames[np.isinf(frames)] = np.nan
        return frames

    def _counted_times(self, block: RowBlock, rate: float) -> Floats | None:
        """Times from frame numbers, which skip where a tracker lost the person."""
        if self.counter is None or not block.holds_numbers(self.counter):
            return None
        column = self.columns[self.counter]
        if not column.name.startswith("frame"):
            return None
        numbers = block.numbers(self.counter, column.title)
        if not (np.isfinite(numbers).all() and (np.diff(numbers) > 0).all()):
            return None
        if self.first_number is None:
            self.first_number = float(numbers[0])
        return (numbers - self.first_number) / rate

    def _intervals(self, block: RowBlock) -> tuple[Interval, ...]:
        if self.label is None:
            return ()
        starts, labels = block.runs(self.label)
        cuts = starts if self.segment is None else np.union1d(starts, block.runs(self.segment)[0])
        runs = np.searchsorted(starts, cuts, side="right") - 1
        spans = pairwise([*cuts.tolist(), len(block.lines)])
        return tuple(
            Interval(labels[run], *span)
            for run, span in zip(runs, spans, strict=True)
            if labels[run]
        )


def no_clock(rate: float) -> str:
    """The note on a recording whose rate came from the caller."""
    return f"the file gives no rate, so it is taken as {rate:g} Hz"


def _confirmed(columns: Sequence[Column], block: RowBlock, options: Options) -> tuple[Column, ...]:
    """The roles that the titles suggest, corrected by what the columns hold."""
    asked = {names.key(name) for name in options.channels or ()}
    last = len(block.lines) - 1
    top, bottom = block.frame.row(0), block.frame.row(last)
    found = []
    for n, column in enumerate(columns[: block.frame.width]):
        role = "channel" if asked and names.key(column.name) in asked else column.role
        if role == "other" and options.needs(column.name):
            role = "channel"
        blank = role == "clock" and top[n] in (None, "") and bottom[n] in (None, "")
        wordy = role == "channel" and not isinstance(top[n], float) and not block.holds_numbers(n)
        if blank or wordy:
            role = "other"
        elif role == "channel" and not asked and not column.name.endswith(("_x", "_y", "_z")):
            # Most columns are cleared by their two ends alone.
            plain = isinstance(top[n], float) and isinstance(bottom[n], float)
            if not plain or bottom[n] - top[n] >= last or top[n] > 1e8:
                role = _by_values(column, block.numbers(n, column.title))
        found.append(column if role == column.role else replace(column, role=role, rank=_LAST_RANK))
    return tuple(found)


def _by_values(column: Column, values: Floats) -> Role:
    steps = np.diff(values)
    if len(steps) and epoch_tick(float(values[0])) and (steps >= 0).all():
        return "other"
    if column.name in MAYBE_COUNTERS and (steps > 0).all() and (values % 1 == 0).all():
        return "counter"
    counts = len(steps) >= COUNTED_ROWS and (steps == 1).all() and values[0] % 1 == 0
    return "counter" if counts and column.name not in ("x", "y", "z") else "channel"
