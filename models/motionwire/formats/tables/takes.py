"""Cut a table into its takes: at empty or marker lines, at gaps, by a column, or by a count."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from motionwire.arrays import Floats, Ints, Mask
from motionwire.errors import DataError
from motionwire.formats.options import NO_SPLIT, Options, parse_count
from motionwire.formats.sources import Budget
from motionwire.formats.tables import columns
from motionwire.formats.tables.cells import RowBlock
from motionwire.formats.tables.columns import Column
from motionwire.formats.tables.times import TimeColumn
from motionwire.formats.tables.vocabulary import TAKES
from motionwire.signals import timing

_BLANK, _GAP = "blank", "gap"
_FEWEST_ROWS = 10
"""In a usual take. Shorter stretches are a manner of laying out rows."""
_TAKE_COLUMN = re.compile(TAKES)

_Rule = Callable[[RowBlock, int], Ints]
"""From a block, and how many rows came before it, to its later rows that start a take."""


def marker(plan: Sequence[Column], options: Options) -> bytes:
    """The text with which the lines between takes start, if the caller gave one."""
    text = str(options.split or _BLANK).strip()
    other = (
        text in (_BLANK, _GAP, NO_SPLIT) or text.isdecimal() or columns.find(plan, text) is not None
    )
    return b"" if other else text.encode(errors="replace")


def split(
    plan: Sequence[Column],
    blocks: Iterator[RowBlock],
    options: Options,
    budget: Budget,
    notes: list[str],
) -> Iterator[RowBlock]:
    """The same rows, in blocks that are each named after their take."""
    if (first := next(blocks, None)) is None:
        return
    if options.split is None:
        rule = _plain_rule(plan, first, notes)
    else:
        rule = _given_rule(plan, str(options.split).strip())
    if rule is None:
        yield from chain([first], blocks)
        return
    number, before, last = 1, 0, None
    for block in chain([first], blocks):
        if last is None:
            starts = rule(block, 0)
        else:
            starts = rule(RowBlock.joined([last, block]), before - 1) - 1
        spend(block, len(starts), budget)
        for later, (start, end) in enumerate(pairwise([0, *starts.tolist(), len(block.lines)])):
            if start < end:
                name = f"{block.name}, take {number + later}"
                yield replace(block.rows(np.arange(start, end)), name=name)
        number, before = number + len(starts), before + len(block.lines)
        last = block.rows(np.array([len(block.lines) - 1]))


def spend(block: RowBlock, takes: int, budget: Budget) -> None:
    """A take costs as much as a file."""
    if takes > budget.files:
        raise DataError(f"{block.name} has too many takes; the limit is {budget.files:,}")
    budget.files -= takes


def _given_rule(plan: Sequence[Column], where: str) -> _Rule | None:
    if where == NO_SPLIT:
        return None
    if where.isdecimal():
        if not (rows := parse_count(where)):
            raise DataError("a take needs at least one row (option split)")
        return lambda block, before: np.arange(rows - before % rows, len(block.lines), rows)
    if where == _GAP:
        return lambda block, _: _at_gaps(plan, block)
    column = None if where == _BLANK else columns.find(plan, where)
    return _at_skipped_lines if column is None else _at_changes(column)


def _plain_rule(plan: Sequence[Column], first: RowBlock, notes: list[str]) -> _Rule | None:
    """The rule that the table itself makes plain."""
    rules = {
        f"the changes of {column.title}": _at_changes(n)
        for n, column in enumerate(plan[: first.frame.width])
        if _TAKE_COLUMN.fullmatch(column.name)
    }
    if first.lines[-1] - first.lines[0] >= len(first.lines):
        rules["the lines with no values"] = _between_takes
    for where, rule in rules.items():
        starts = rule(first, 0)
        lengths = np.diff(starts, prepend=0, append=len(first.lines))
        if not len(starts) or np.median(lengths) < _FEWEST_ROWS:
            continue
        steps = _clock_steps(plan, first)
        if steps is not None and not _jumps(steps[starts - 1]).all():
            continue  # time runs on across them
        # One stray line must not cut a recording in two.
        stray = rule is _between_takes and len(starts) == 1 and lengths[0] != lengths[1]
        if not stray or (steps is not None and steps[starts[0] - 1] < 0):
            notes.append(f"{where} separate takes; if they do not, give none (option split)")
            return rule
        notes.append(
            "a line with no values is passed over; if it ends a take, give blank (option split)"
        )
    return None


def _at_changes(column: int) -> _Rule:
    return lambda block, _: block.changes(column)[1:]


def _at_skipped_lines(block: RowBlock, _: int) -> Ints:
    steps = np.diff(block.lines)
    spacing = 2 if len(steps) > 1 and steps.min() > 1 else 1  # every other line may be empty
    return np.flatnonzero(steps > spacing) + 1


def _between_takes(block: RowBlock, before: int) -> Ints:
    """A stray line cuts a few rows off a take, which the shorter of their neighbours then lacks."""
    starts = _at_skipped_lines(block, before)
    lengths = np.diff(starts, prepend=0, append=len(block.lines))
    if np.median(lengths) < _FEWEST_ROWS:
        return starts
    beside = np.pad(lengths.astype(float), 1, constant_values=np.inf)
    # In a later block, the first row stands for all that came before.
    scraps = [n for n in np.flatnonzero(2 * lengths < _FEWEST_ROWS).tolist() if n or not before]
    return np.delete(starts, [n - 1 if beside[n] < beside[n + 2] else n for n in scraps])


def _at_gaps(plan: Sequence[Column], block: RowBlock) -> Ints:
    if (steps := _clock_steps(plan, block)) is None:
        raise DataError(f"{block.name} has no times in which to find gaps (option split)")
    return np.flatnonzero(_jumps(steps)) + 1


def _jumps(steps: Floats) -> Mask:
    return (steps < 0) | (steps > timing.GAP_FRAMES)


def _clock_steps(plan: Sequence[Column], block: RowBlock) -> Floats | None:
    """How many usual steps the times, or else the frame numbers, move after each row."""
    n = columns.best(plan, "clock")
    if n is None:
        n = columns.best(plan, "counter")
        if n is None or not plan[n].name.startswith("frame"):
            return None
    if n >= block.frame.width:
        return None
    steps = np.diff(TimeColumn(n, plan[n], None, []).readings(block))
    forward = steps[steps > 0]
    return steps / np.median(forward) if len(forward) else None
