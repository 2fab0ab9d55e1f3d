"""Unfold a table with a whole clip in each row, as in `aX0,aY0,aZ0,aX1,...,label`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np
import polars as pl

from motionwire.formats.sources import Budget
from motionwire.formats.tables import takes
from motionwire.formats.tables.cells import RowBlock
from motionwire.formats.tables.columns import Column
from motionwire.formats.tables.vocabulary import MAYBE_LABELS
from motionwire.signals import body

_NUMBERED = re.compile(r"(.*[xyz])_?t?(\d{1,9})")
_FEWEST_FRAMES = 20
"""More than anybody wears of numbered sensors."""


@lru_cache(maxsize=64)
def channels_in(plan: tuple[Column, ...]) -> dict[str, list[int]]:
    """Each channel's columns in time order, if they are the numbered samples of motion sensors."""
    numbered: dict[str, dict[int, int]] = defaultdict(dict)
    for n, column in enumerate(plan):
        if column.role == "channel" and (found := _NUMBERED.fullmatch(column.name)):
            numbered[found[1]][int(found[2])] = n
    lengths = set(map(len, numbered.values()))
    if len(lengths) != 1 or min(lengths) < _FEWEST_FRAMES:
        return {}
    if not any(body.is_accelerometer(name) or body.is_gyroscope(name) for name in numbered):
        return {}
    return {name: [own[number] for number in sorted(own)] for name, own in numbered.items()}


def unfolded(
    plan: tuple[Column, ...], blocks: Iterable[RowBlock], budget: Budget
) -> tuple[tuple[Column, ...], Iterator[RowBlock]]:
    """The same table with a row a frame, and a block for each clip."""
    channels = channels_in(plan)
    facts = [
        n
        for n, column in enumerate(plan)
        if column.role in ("label", "subject") or column.name in MAYBE_LABELS
    ]
    long = [replace(plan[own[0]], name=name) for name, own in channels.items()]

    def clips() -> Iterator[RowBlock]:
        for block in blocks:
            takes.spend(block, len(block.lines), budget)
            values = np.array(
                [[block.numbers(n, plan[n].title) for n in own] for own in channels.values()]
            )
            for row, line in enumerate(block.lines):
                rows = np.full(values.shape[1], row)
                table = pl.DataFrame(dict(zip(channels, values[:, :, row], strict=True)))
                table = table.hstack([block.series[n][rows] for n in facts])
                yield RowBlock(
                    f"{block.name}, line {line}", table, block.lines[rows], block.decimal_comma
                )

    return (*long, *(plan[n] for n in facts)), clips()
