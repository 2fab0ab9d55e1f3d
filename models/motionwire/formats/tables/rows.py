"""Make recordings from the rows of a table, whatever kind of file held it."""

from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

import numpy as np

from motionwire import wording
from motionwire.arrays import Floats, Ints
from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.sources import MisfitError
from motionwire.formats.tables import roles
from motionwire.formats.tables.cells import RowBlock, meaning
from motionwire.formats.tables.columns import Column, best
from motionwire.formats.tables.times import FileRecording, TimeColumn, order_of_swapped
from motionwire.formats.tables.vocabulary import COUNTED_ROWS
from motionwire.signals.recording import Interval

_ROUNDED_RATE = 0.002
"""Times that are rounded as they are written put the rate out by less than this share."""


def recordings(
    name: str,
    columns: tuple[Column, ...],
    blocks: Iterable[RowBlock],
    options: Options,
    format: str,
    notes: list[str],
    stated_rate: float | None = None,
) -> Iterator[FileRecording]:
    """A recording for each block, and for each subject in it. A new name starts a new take."""
    table = None
    for take, own in groupby(blocks, lambda block: block.name):
        if table:
            table.start_take()
        for block in own:
            table = table or _Table(columns, block, options, format, notes, stated_rate)
            if table.newest_first:
                block = RowBlock.joined([block, *own])  # noqa: B031 (it takes the rest)
            yield from table.recordings(block, is_take=take != name)
    if table is None:
        raise DataError(f"{name} has no rows of numbers")


class Subjects:
    """Whose the rows of a table are, from one block to the next."""

    def __init__(self) -> None:
        self._last = ""
        self._spellings: dict[str, str] = {}

    def runs(self, block: RowBlock, column: int, notes: list[str]) -> tuple[Ints, list[str]]:
        """Where each run of rows starts, and its subject."""
        starts, found = block.runs(column, notes)
        # Each person goes by the spelling that runs longest.
        longest = np.argsort(
            starts - np.append(starts[1:], len(block.lines)), kind="stable"
        ).tolist()
        distinct = dict.fromkeys(found[run] for run in longest)
        usual = {name: self._spellings.setdefault(meaning(name), name) for name in distinct}
        self._last = self._last or usual.get(next(filter(None, found), ""), "")
        subjects = []
        for name in found:
            self._last = usual[name] or self._last  # typed once, on the first row
            subjects.append(self._last)
        return starts, subjects


class _Table:
    """What the first block showed of a table, so that every block is read alike."""

    def __init__(
        self,
        columns: tuple[Column, ...],
        first: RowBlock,
        options: Options,
        format: str,
        notes: list[str],
        stated_rate: float | None,
    ) -> None:
        self.options, self.format, self.notes = options, format, notes
        if stated_rate is not None and not 0 < stated_rate < np.inf:
            raise DataError(f"{first.name}: the rate must be a positive number, not {stated_rate}")
        self.stated_rate = stated_rate
        self.last_rate: float | None = None
        hints: list[str] = []
        self.columns = columns = roles.confirmed(columns, first, options, hints)
        self.kept = [n for n, column in enumerate(columns) if column.role == "channel"]
        self.channels = tuple(columns[n].name for n in self.kept)
        self.units = {columns[n].name: columns[n].unit for n in self.kept if columns[n].unit}
        self.clock, self.counter, self.label, self.subject, self.segment = (
            best(columns, role) for role in ("clock", "counter", "label", "subject", "segment")
        )
        self.clocks: dict[str, TimeColumn] = {}
        self.subjects = Subjects()
        self.first_number: float | None = None
        self.newest_first = self.clock is not None and TimeColumn(
            self.clock, columns[self.clock], options.time_unit, notes
        ).runs_backwards(first)
        if self.newest_first:
            notes.append("the newest row comes first, so the rows are read in reverse")
        if not self.kept:
            error = MisfitError if self.label is None else DataError
            raise error(f"{first.name} has no columns of numbers to use as channels")
        if len(set(self.channels)) < len(self.channels):
            twice = next(name for name in self.channels if self.channels.count(name) > 1)
            raise DataError(
                f"{first.name} has two columns named {twice}: rename them (option columns)"
            )
        used = {*self.kept, self.clock, self.label, self.subject, self.segment}
        if unused := [c.title for n, c in enumerate(columns) if n not in used and c.title]:
            notes.append(f"not used as channels: {wording.listed(unused)}")
        notes += hints

    def start_take(self) -> None:
        self.clocks, self.first_number = {}, None

    def recordings(self, block: RowBlock, *, is_take: bool) -> Iterator[FileRecording]:
        for subject, rows in self._by_subject(block).items():
            own = block if rows is None else block.rows(rows)
            yield self._recording(own, subject, is_take=is_take)

    def _by_subject(self, block: RowBlock) -> dict[str, Ints | None]:
        if self.subject is None:
            return {"": None}
        starts, found = self.subjects.runs(block, self.subject, self.notes)
        spans: dict[str, list[tuple[int, int]]] = {}
        for span, subject in zip(pairwise([*starts, len(block.lines)]), found, strict=True):
            spans.setdefault(subject, []).append(span)
        if len(spans) == 1:
            return {found[0]: None}
        return {s: np.concatenate([np.arange(*span) for span in own]) for s, own in spans.items()}

    def _recording(self, block: RowBlock, subject: str, *, is_take: bool) -> FileRecording:
        times, rate, origin, tick = None, None, 0.0, 1.0
        if self.newest_first:
            block = block.rows(np.arange(len(block.lines))[::-1])
        if self.clock is not None:
            if subject not in self.clocks:
                column = self.columns[self.clock]
                self.clocks[subject] = TimeColumn(
                    self.clock,
                    column,
                    self.options.time_unit,
                    self.notes,
                    known_rate=self.stated_rate or self.options.rate,
                )
            clock = self.clocks[subject]
            times = clock.seconds(block)
            if (order := order_of_swapped(times)) is not None:
                block, times = block.rows(order), times[order]
                self.notes.append("some rows came out of turn, and are put in time order")
            rate, origin, tick = clock.rate, clock.origin, clock.tick
        if rate is None:
            rate = self.last_rate or self.stated_rate or self._given_rate(block)
            times, tick = self._counted_times(block, rate), 1 / rate
            origin = (self.first_number or 0.0) / rate
        else:
            if self.stated_rate and abs(rate / self.stated_rate - 1) < _ROUNDED_RATE:
                rate = self.stated_rate
            self.last_rate = rate  # for a take that is too short to show one
        intervals = self._intervals(block)
        label = _whole_label(intervals, len(block.lines), is_take=is_take)
        return FileRecording(
            self._frames(block),
            self.channels,
            rate,
            times,
            () if label and intervals[0].end == 1 else intervals,
            label=label,
            subject=subject or None,
            name=block.name,
            units=self.units,
            format=self.format,
            notes=tuple(dict.fromkeys(self.notes)),
            origin=origin,
            tick=tick,
            spelling=self.clocks[subject].spelling if subject in self.clocks else "number",
            has_label_column=self.label is not None,
        )

    def _given_rate(self, block: RowBlock) -> float:
        rate = self.options.rate_for(block.name)
        if no_clock(rate) not in self.notes:
            self.notes.append(no_clock(rate))
        return rate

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
        starts, labels = block.runs(self.label, self.notes)
        cuts = starts if self.segment is None else np.union1d(starts, block.runs(self.segment)[0])
        runs = np.searchsorted(starts, cuts, side="right") - 1
        spans = pairwise([*cuts.tolist(), len(block.lines)])
        return tuple(
            Interval(labels[run], *span)
            for run, span in zip(runs, spans, strict=True)
            if labels[run]
        )


def _whole_label(intervals: tuple[Interval, ...], rows: int, *, is_take: bool) -> str | None:
    """The class of a take with one label throughout, or of a table that has it in its first row."""
    if len(intervals) != 1 or intervals[0].start:
        return None
    typed_once = intervals[0].end == 1 and rows > COUNTED_ROWS
    return intervals[0].label if typed_once or (is_take and intervals[0].end == rows) else None


def no_clock(rate: float) -> str:
    """The note on a recording whose rate came from the caller."""
    return f"the file gives no rate, so it is taken as {rate:g} Hz"
