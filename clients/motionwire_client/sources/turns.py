"""Make whole samples of the lines of sensors that take turns, each with only its own values."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from motionwire_client.sources import lines
from motionwire_client.sources.lines import Row

_FEWEST_TURNS = 3
_HELD_STEPS = 3.5
"""Of a sensor's own. One that loses more than two samples in a row is missing."""

_Cells = dict[Any, float]
_Sensors = dict[frozenset[Any], float]
"""The keys or positions of each one's values, and the frames from one sample to its next."""


def sensors_in(rows: Sequence[Row]) -> _Sensors:
    """Empty unless nearly every line is one sensor's, and they keep taking turns."""
    filled = [frozenset(_filled(row)) for row in rows if lines.is_sample(row)]
    turns = Counter(keys for keys, _ in groupby(filled))
    counts = Counter(keys for keys in filled if turns[keys] >= _FEWEST_TURNS)
    if len(counts) < 2 or counts.total() < 0.9 * len(filled):
        return {}
    shared, most = frozenset.intersection(*counts), max(counts.values())
    sensors = {keys - shared: most / count for keys, count in counts.items()}
    apart = all(sensors) and sum(map(len, sensors)) == len(frozenset().union(*sensors))
    # All but the fastest give one line a turn. A hand that comes into view stays for many.
    brief = all(count < 1.5 * turns[keys] for keys, count in counts.most_common()[1:])
    return sensors if apart and brief else {}


class Joiner:
    """For one sender. A frame ends once the fastest sensors have spoken, or one speaks again."""

    def __init__(self, sensors: _Sensors) -> None:
        self._sensors = sensors
        self._fastest = {keys for keys, step in sensors.items() if step < 1.25}
        self._ages = dict.fromkeys(sensors, math.inf)
        """The frames since each one's latest values."""
        self._latest: _Cells = {}
        self._opening: Row = []
        """The line whose time the frame has: the first of a fastest sensor, if there is one."""

    def joined(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            cells = _filled(row) if lines.is_sample(row) else {}
            heard = [keys for keys in self._sensors if not keys.isdisjoint(cells)]
            if not heard:
                yield row
                continue
            if any(self._ages[keys] == 0 for keys in heard):
                yield self._frame()
            if all(self._ages[keys] for keys in self._fastest):
                self._opening = row
            for keys in heard:
                self._ages[keys] = 0
                self._latest |= {key: cells.get(key, math.nan) for key in keys}
            if not any(self._ages[keys] for keys in self._fastest):
                yield self._frame()

    def _frame(self) -> Row:
        held = [keys for keys, age in self._ages.items() if age < _HELD_STEPS * self._sensors[keys]]
        values = {key: self._latest[key] for keys in held for key in keys}
        row = self._opening
        self._ages = {keys: age + 1 for keys, age in self._ages.items()}
        if isinstance(row, dict):
            return row | values
        return [values.get(n, cell) for n, cell in enumerate(row)]


def _filled(row: Row) -> _Cells:
    cells = row.items() if isinstance(row, dict) else enumerate(row)
    numbers = {key: lines.number(cell) for key, cell in cells}
    return {key: n for key, n in numbers.items() if n is not None and not math.isnan(n)}
