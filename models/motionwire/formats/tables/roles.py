"""Correct the roles that a table's titles suggest, by what its columns hold."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from motionwire import wording
from motionwire.arrays import Floats, Ints
from motionwire.formats.options import Options
from motionwire.formats.tables.cells import RowBlock
from motionwire.formats.tables.columns import Column, best
from motionwire.formats.tables.times import TimeColumn, epoch_tick
from motionwire.formats.tables.vocabulary import (
    COUNTED_ROWS,
    COUNTING_STEPS,
    MAYBE_COUNTERS,
    MAYBE_LABELS,
    Role,
)
from motionwire.signals import names

_LAST_RANK = 99
"""A role that only the values show gives way to any that a title states."""
_AXIS = re.compile(r"(^[a-z]?|_[a-z]?)[xyz]$|^[xyz]_?\d+$")
_TRACK = re.compile(
    r"(track(ing)?|hand|skeleton|player|pose|instance)(_?(id|index|idx|no|type))?|handedness|side|id"
)
_TELLING_ROWS = 2000


@np.errstate(invalid="ignore")  # a cell may be infinite
def confirmed(
    columns: Sequence[Column], block: RowBlock, options: Options, notes: list[str]
) -> tuple[Column, ...]:
    asked = {names.key(name) for name in options.channels or ()}
    top, bottom = block.frame.row(0), block.frame.row(len(block.lines) - 1)
    columns = columns[: block.frame.width]
    clock = best(columns, "clock")
    found, label_like = [], []
    for n, column in enumerate(columns):
        wanted = options.needs(column.name) or bool(asked and names.key(column.name) in asked)
        role = "channel" if wanted else column.role
        if role == "clock" and top[n] in (None, "") and bottom[n] in (None, ""):
            role = "other"
        elif role == "channel" and not isinstance(top[n], float) and not block.holds_numbers(n):
            role = "label" if column.name in MAYBE_LABELS else "other"
            if not str(top[n])[:1].isdigit():
                label_like.append(column.title)
        elif role == "channel" and not (asked or wanted or _AXIS.search(column.name)):
            values = block.numbers(n, column.title)
            role = _by_values(column, values)
            if role == "channel" and _is_clock(block, n, values, clock):
                role = "other"
                if clock is None:
                    notes.append(f"if {column.title} holds the times, say so (option time_column)")
            elif role == "channel" and len(columns) > 2 and _are_codes(values):
                label_like.append(column.title)
        found.append(column if role == column.role else replace(column, role=role, rank=_LAST_RANK))
    if not options.time_column:
        _prefer_fine_clock(found, block)
    if (track := _tracked_apart(found, block)) is not None:
        notes.append(f"rows share a frame, so each value of {found[track].title} is a recording")
        found[track] = replace(found[track], role="subject")
    elif label_like and best(found, "label") is None:
        notes.append(
            f"if the labels are in {wording.listed(label_like, 3)}, name the column "
            "(option label_column)"
        )
    return tuple(found)


def _prefer_fine_clock(columns: list[Column], block: RowBlock) -> None:
    """A receiver's clock may tick once a second, beside a sensor's that ticks with every row."""
    clocks = sorted((c.rank, n) for n, c in enumerate(columns) if c.role == "clock")
    if len(clocks) < 2 or len(block.lines) <= COUNTED_ROWS or not _shared(block, clocks[0][1]).size:
        return
    top = block.rows(np.arange(min(_TELLING_ROWS, len(block.lines))))
    for _, n in clocks[1:]:
        if (
            top.holds_numbers(n)
            and (np.diff(TimeColumn(n, columns[n], None, []).readings(top)) > 0).all()
        ):
            columns[n] = replace(columns[n], rank=clocks[0][0] - 1)
            return


def _tracked_apart(columns: Sequence[Column], block: RowBlock) -> int | None:
    """The column that tells apart the people or hands whose rows share each frame."""
    counter = best(columns, "counter")
    numbered = counter is not None and columns[counter].name.startswith("frame")
    mark = counter if numbered else best(columns, "clock")
    named = [n for n, column in enumerate(columns) if _TRACK.fullmatch(column.name)]
    if mark is None or not named or best(columns, "subject") is not None:
        return None
    shared = _shared(block, mark)
    return next((n for n in named if shared.size and np.isin(shared, block.changes(n)).all()), None)


def _shared(block: RowBlock, n: int) -> Ints:
    """The rows whose cell is that of the row above, unless they are a few slips."""
    rows = np.delete(np.arange(len(block.lines)), block.changes(n))
    return rows if 10 * len(rows) > len(block.lines) else rows[:0]


def _by_values(column: Column, values: Floats) -> Role:
    if np.isnan(values[0]) and np.isnan(values).all():
        return "other"
    if not (values[0] % 1 == 0 or values[0] > 1e8):  # most columns are cleared by this alone
        return "channel"
    values = values[:_TELLING_ROWS]
    steps, whole = np.diff(values), bool((values % 1 == 0).all())
    if len(steps) and epoch_tick(float(values[0])) and (steps >= 0).all():
        return "other"
    if whole and column.name in MAYBE_LABELS:
        return "label"
    counts = len(steps) >= COUNTED_ROWS and np.mean(steps == 1) >= COUNTING_STEPS
    named = column.name in MAYBE_COUNTERS and (steps > 0).all()
    return "counter" if whole and (counts or named) else "channel"


def _is_clock(block: RowBlock, n: int, values: Floats, clock: int | None) -> bool:
    """Whether a column rises in step with the clock. With none, only the first column can be."""
    values = values[:_TELLING_ROWS]
    if len(values) <= COUNTED_ROWS or not values[0] < values[len(values) // 2] < values[-1]:
        return False
    if (clock is None and n) or block.frame.width < 3 or (np.diff(values) < 0).any():
        return False
    times: Floats = np.arange(len(values), dtype=np.float64)
    if clock is not None and block.holds_numbers(clock):
        times = block.numbers(clock, "of times")[: len(values)]
        if not times[0] < times[-1]:
            return False
        decades = np.log10((values[-1] - values[0]) / (times[-1] - times[0]))
        if abs(decades - np.round(decades)) > 0.01:  # so it is in no unit of time
            return False
    line = np.interp(times, times[[0, -1]], values[[0, -1]])
    # A device's own times jitter by up to a step, which no motion keeps to for long.
    step = (values[-1] - values[0]) / len(values)
    return bool(np.abs(values - line).max() < step * min(2.0, len(values) / 200))


def _are_codes(values: Floats) -> bool:
    """Whole numbers that seldom change."""
    if len(values) <= COUNTED_ROWS or values[0] % 1:
        return False
    changes = np.flatnonzero(values[1:] != values[:-1])
    return bool(0 < len(changes) < len(values) / 10 and (values[changes] % 1 == 0).all())
