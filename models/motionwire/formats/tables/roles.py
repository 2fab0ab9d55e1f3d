"""Correct the roles that a table's titles suggest, by what its columns hold."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from motionwire import wording
from motionwire.arrays import Floats
from motionwire.formats.options import Options
from motionwire.formats.tables.cells import RowBlock
from motionwire.formats.tables.columns import Column, best
from motionwire.formats.tables.times import epoch_tick
from motionwire.formats.tables.vocabulary import COUNTED_ROWS, MAYBE_COUNTERS, MAYBE_LABELS, Role
from motionwire.signals import names

_LAST_RANK = 99
"""A role that only the values show gives way to any that a title states."""
_AXIS = re.compile(r"(^[a-z]?|_[a-z]?)[xyz]$|^[xyz]_?\d+$")
_TELLING_ROWS = 2000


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
            label_like.append(column.title)
        elif role == "channel" and not (asked or wanted or _AXIS.search(column.name)):
            values = block.numbers(n, column.title)
            role = _by_values(column, values)
            if role == "channel" and _is_clock(block, n, values, clock):
                role = "other"
            elif role == "channel" and len(columns) > 2 and _are_codes(values):
                label_like.append(column.title)
        found.append(column if role == column.role else replace(column, role=role, rank=_LAST_RANK))
    if label_like and best(found, "label") is None:
        notes.append(
            f"if the labels are in {wording.listed(label_like, 3)}, name the column "
            "(option label_column)"
        )
    return tuple(found)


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
    # A counter may wrap round, start again with each take, or miss a lost packet.
    counts = len(steps) >= COUNTED_ROWS and np.mean(steps == 1) >= 0.9
    named = column.name in MAYBE_COUNTERS and (steps > 0).all()
    return "counter" if whole and (counts or named) else "channel"


def _is_clock(block: RowBlock, n: int, values: Floats, clock: int | None) -> bool:
    """Whether a column rises in step with the clock. With none, only the first column can be."""
    values = values[:_TELLING_ROWS]
    if len(values) <= COUNTED_ROWS or not values[0] < values[len(values) // 2] < values[-1]:
        return False
    if (clock is None and n) or block.frame.width < 3 or (np.diff(values) < 0).any():
        return False
    times = np.arange(len(values), dtype=np.float64)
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
