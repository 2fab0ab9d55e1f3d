"""Turn a column of numbers, epochs, dates or times of day into seconds."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from motionwire.arrays import Floats, Ints
from motionwire.errors import DataError
from motionwire.formats.options import tick_of
from motionwire.formats.tables.cells import RowBlock
from motionwire.formats.tables.columns import Column
from motionwire.formats.tables.vocabulary import (
    EPOCHS,
    LONGEST_EPOCH_STEP_S,
    MISSING,
    TICKS,
    UNIT_FROM_STEP,
)
from motionwire.signals import timing, units
from motionwire.signals.recording import Recording

_DAY = 86400.0
_WINDOWS_TICK = 1e-7
_WINDOWS_DATES = ((1.25e17, 1.45e17), (6.3e17, 6.5e17))
"""This century in ticks, since the years 1601 and 1."""
_CAMERA_RATES = np.array([15, 30, 60])
_TELLING_ROWS = 1000
"""Enough to show which way a clock runs."""
_FARTHEST_SWAP = 5
"""Rows. One that is farther from its place tells of a clock that was reset."""
_TIME_OF_DAY = r"^(?:(\d+):)?(\d+):(\d+(?:\.\d+)?)\s*([AaPp][Mm])?$"
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y")
_MORE_DATES = ("%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y")
_HOURS = (" %H:%M:%S%.f", " %H:%M:%S%.f%#z", " %I:%M:%S%.f %p", " %H.%M.%S%.f")

Spelling = Literal["number", "date", "time of day"]


@dataclass(frozen=True, eq=False)
class FileRecording(Recording):
    """A recording that remembers how its file told the time, which its label files will share."""

    origin: float = 0.0
    """What the file's clock read, in seconds, where `times` is zero."""
    tick: float = 1.0
    """The unit of the file's clock, in seconds."""
    spelling: Spelling = "number"
    regridded: bool = False
    """Whether merging made new frames, so that a row's number is not that of a frame."""
    has_label_column: bool = False


class TimeColumn:
    """One time column. It decides the unit from the first block, and keeps to it."""

    def __init__(
        self,
        position: int,
        column: Column,
        unit: str | None,
        notes: list[str],
        *,
        known_rate: float | None = None,
    ) -> None:
        """A column with no unit that steps by 1 counts frames at the `known_rate`, if given."""
        self._known_rate = known_rate
        self.origin = 0.0
        self.tick = 1.0
        self.spelling: Spelling = "number"
        self.rate: float | None = None
        self._position, self._column, self._notes = position, column, notes
        self._given = tick_of(unit) if unit else None
        self._period = 0.0
        self._last: float | None = None
        self._coarse = False

    def runs_backwards(self, block: RowBlock) -> bool:
        """Whether the newest row comes first."""
        top = block.rows(np.arange(min(_TELLING_ROWS, len(block.lines))))
        steps = np.diff(self.readings(top))
        back, forward = np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)
        return bool(back >= 2 and back > 4 * forward)

    def seconds(self, block: RowBlock) -> Floats:
        """(row,) seconds. Dates and device clocks count from the first row."""
        first = self._last is None
        readings = self.readings(block, first=first)
        if not np.isfinite(readings).all():
            row = int(np.argmin(np.isfinite(readings)))
            cell = block.series[self._position][row]
            what = "is empty" if cell in (None, "") else f"holds {cell!r}, which is not a time"
            hint = "" if row else ". If another holds the times, name it (option time_column)"
            raise DataError(f"{block.place(row)}: the column {self._column.title} {what}{hint}")
        if self._period:
            before = readings[:1] if self._last is None else [self._last]
            readings = np.unwrap(np.concatenate([before, readings]), period=self._period)[1:]
        self._last = float(readings[-1])
        # Dividing by 1000 gives the float that the same time typed in seconds would.
        per_second = float(f"{1 / self.tick:.15g}")
        if first and (self._period or readings[0] / per_second > EPOCHS[0]):
            self.origin = float(readings[0]) / per_second
        times: Floats = readings / per_second
        if self.origin:
            times = np.round(times - self.origin, 3 if self.tick == _DAY else 6)
        if first:
            self._coarse = _is_coarse(times)
        if self._coarse:
            times = _spread(times)
        if first:
            order = order_of_swapped(times)
            self.rate = timing.rate_of(times if order is None else times[order])
            if self._coarse and self.rate:
                self._notes.append("rows that share a time are spread evenly up to the next time")
        return times

    def readings(self, block: RowBlock, *, first: bool = False) -> Floats:
        """(row,) in the clock's own unit, which the `first` block decides."""
        series = block.series[self._position]
        if series.dtype == pl.Time:
            series = series.cast(pl.String)
        if series.dtype.is_temporal():
            micros = series.dt.total_microseconds() if series.dtype == pl.Duration else None
            self.spelling = "date" if micros is None else "number"
            return np.asarray((series.dt.epoch("us") if micros is None else micros) / 1e6)
        if not block.holds_numbers(self._position):
            text = series.cast(pl.String).str.strip_chars()
            self.spelling = "date"
            if is_time_of_day(text):
                self._period, self.spelling = _DAY, "time of day"
            return spelled_seconds(text)
        readings = block.numbers(self._position, self._column.title).astype(np.float64)
        if first:
            self.tick = self._tick(readings)
        return readings

    def _tick(self, readings: Floats) -> float:
        steps = np.diff(readings[:1000])
        steps = np.sort(steps[steps > 0])
        step = float(steps[len(steps) // 2]) if len(steps) else 0.0
        tick = epoch_tick(float(readings[0]))
        # A title can outlive a conversion: "epoch (ms)" above seconds would mean 25 kHz.
        stated = self._given or units.factor(self._column.unit, "s")
        if self._column.name == "second" and 0 <= np.min(readings) <= np.max(readings) < 60:
            self._period = 60.0  # beside columns for the hour and the minute
        if stated and not (tick and 0 < step * stated < 1e-4 < step * tick):
            return stated
        if self._column.name.replace("_", "") == "sampletimefine":
            self._period = 2.0**32  # a Movella DOT's microseconds wrap every 72 minutes
            return 1e-6 if step > 1000 else 1e-4  # its wired kin count at 10 kHz
        if _counts_windows_ticks(float(readings[0]), step):
            self._notes.append(
                f"the column {self._column.title} steps by {step:g}, so it is read in ticks of "
                "100ns; if that is wrong, give its unit (option time_unit)"
            )
            return _WINDOWS_TICK
        if tick and step * tick < LONGEST_EPOCH_STEP_S:
            return tick
        if 3e4 < readings[0] < 7e4 and 0 < step < 2e-5:
            return _DAY  # a spreadsheet's dates
        may_count = step == 1 and not _is_coarse(readings)  # no two frames share a number
        if may_count and self._known_rate:
            self._notes.append(
                f"the column {self._column.title} steps by 1, so it counts frames at "
                f"{self._known_rate:g} Hz; if that is wrong, give its unit (option time_unit)"
            )
            return 1 / self._known_rate
        unit = [unit for least, unit in UNIT_FROM_STEP if step >= least][-1]
        if may_count:
            self._notes.append(
                f"the column {self._column.title} steps by 1 and is read as seconds; "
                "if it counts frames, give the rate (option rate)"
            )
        elif step >= 1:
            self._notes.append(
                f"the column {self._column.title} steps by {step:g}, so it is read as {unit}; "
                "if that is wrong, give its unit (option time_unit)"
            )
        return TICKS[unit]


def _is_coarse(times: Floats) -> bool:
    """Whether many rows share a time."""
    return 4 * int(np.count_nonzero(times[1:] == times[:-1])) > len(times)


def _counts_windows_ticks(reading: float, step: float) -> bool:
    """As a Kinect's clock does. In microseconds its steps would mean an odd 3 Hz."""
    if any(earliest < reading < latest for earliest, latest in _WINDOWS_DATES):
        return True
    filmed = np.abs(step * _WINDOWS_TICK * _CAMERA_RATES - 1).min() < 0.03
    return bool(filmed) and not epoch_tick(reading)


def order_of_swapped(times: Floats) -> Ints | None:
    """The rows in time order, if some came a little out of turn, and each has a free place.

    Where rows would be squeezed between others, it is the clock that slipped and not the rows.
    """
    if not (times[1:] < times[:-1]).any():
        return None
    order = np.argsort(times, kind="stable")
    moved, steps = np.abs(order - np.arange(len(order))), np.diff(times[order])
    beside_moved = steps[(moved[:-1] > 0) | (moved[1:] > 0)]
    fits = moved.max() <= _FARTHEST_SWAP and beside_moved.min() > 0.5 * np.median(steps)
    return order if fits else None


def epoch_tick(reading: float) -> float | None:
    """The unit in which `reading` is a time since 1970, if there is one."""
    return next((t for t in TICKS.values() if EPOCHS[0] < reading * t < EPOCHS[1]), None)


def is_time_of_day(text: pl.Series) -> bool:
    return bool(text.head(20).str.replace(",", ".").str.contains(_TIME_OF_DAY).any())


def spelled_seconds(text: pl.Series) -> Floats:
    """Dates as seconds since 1970, or h:mm:ss as seconds. NaN where a cell is neither."""
    text = _with_decimal_points(text.str.replace(r"(:\d\d),(\d)", "${1}.${2}"))
    if is_time_of_day(text):
        hours, minutes, seconds, half = text.str.extract_groups(_TIME_OF_DAY).struct.unnest()
        hour = hours.cast(pl.Float64).fill_null(0).to_numpy()
        noon = (half.str.to_lowercase() == "pm").fill_null(False).to_numpy()
        hour = np.where(half.is_null().to_numpy(), hour, hour % 12 + 12 * noon)
        rest = 60 * minutes.cast(pl.Float64).to_numpy() + seconds.cast(pl.Float64).to_numpy()
        return np.asarray(3600 * hour + rest)
    text = text.str.replace(r"(\d)[T_](\d)", "${1} ${2}").str.replace(r" ?(Z|UTC)$", "+00:00")
    text = text.str.replace(r" ([+-]\d\d:?\d\d)$", "${1}")
    sample = text.filter(~text.str.to_lowercase().is_in(MISSING)).head(1)
    short_year = bool(len(sample)) and not re.search(r"\d{4}", sample[0].split(":")[0])
    readings = []
    for spelling in (day + hour for day in _DATES + _MORE_DATES for hour in _HOURS):
        if ("%y" in spelling) == short_year and _dates(sample, spelling).count():
            readings.append(_dates(text, spelling).dt.epoch("us").to_numpy() / 1e6)
    # Whether 01/02 is in January matters only past midnight, and there the wrong order leaps a
    # month.
    return min(
        readings,
        key=lambda seconds: (np.isnan(seconds).sum(), np.nanmax(seconds) - np.nanmin(seconds)),
        default=np.full(len(text), np.nan),
    )


def _with_decimal_points(text: pl.Series) -> pl.Series:
    """In `10:00:01:50`, the last number counts ms, µs or ns, as its longest spelling shows."""
    if not text.head(20).str.contains(r":\d+:\d+:\d+$").any():
        return text
    clock, fraction = text.str.extract_groups(r"^(.*:\d+:\d+):(\d+)$").struct.unnest()
    digits = int(fraction.str.len_chars().fill_null(0).to_numpy().max())
    return clock + "." + fraction.str.zfill(digits) if digits in (3, 6, 9) else text


def _dates(text: pl.Series, spelling: str) -> pl.Series:
    return text.str.to_datetime(spelling, time_unit="us", strict=False)


def _spread(times: Floats) -> Floats:
    """Times for a clock that ticks more slowly than the rows come.

    Rows follow their tick at the usual rate, as they do live. But a file knows the next tick too,
    so they are stretched or squeezed to reach it.
    """
    starts = np.concatenate([[0], np.flatnonzero(np.diff(times)) + 1])
    if len(starts) < 2:
        return times
    counts = np.diff(starts, append=len(times))
    spans = np.diff(times[starts], append=np.inf)
    inner = slice(1, -1) if len(starts) > 2 else slice(0, 1)
    usual = float(np.median(np.abs(spans[inner]) / counts[inner]))
    broken = (spans < 0) | (spans > 2 * usual * counts + timing.GAP_SECONDS / 2)
    stretches = np.repeat(np.where(broken, 1, spans / (usual * counts)), counts)
    spread: Floats = times + (timing.spread(times, 1 / usual) - times) * stretches
    # The first rows may have come late in their tick.
    if 0 < spans[0] <= 1.5 * np.median(spans[inner]):
        spread[: counts[0]] = times[counts[0]] - usual * np.arange(counts[0], 0, -1)
    return spread
