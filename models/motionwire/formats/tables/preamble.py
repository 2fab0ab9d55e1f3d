"""What the lines above a table's header say of it: its rate, its unit of length, its skeleton."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from motionwire.formats.tables.vocabulary import EPOCHS
from motionwire.signals import units

_NUMBER = r"(\d{1,9}(?:[.,]\d+)?)"
_RATE = (
    r"(?:(?:sampl(?:e|ing)|update|output|data|(?:export )?frame|acquisition)[ _]?)?"
    r"(?:rate|freq(?:uency)?)|fs|fps|odr"
)
_IS = r" *[(\[]?(?:hz)?[)\]]? *[:=\t ] *"
"""Between a key and its value, with a tab for the edge of a cell."""
_KEYED_RATE = re.compile(
    rf"(?im)(?:^[#/%; ]*|\t|[-,;] )(?:{_RATE}){_IS}\t?{_NUMBER} *(khz|hz|fps|[a-z]+\b)?"
)
_RATE_IN_WORDS = re.compile(rf"(?i)(?:sampled|recorded|yy) at {_NUMBER} ?hz")
_EPOCH_LENGTH = re.compile(r"(?i)epoch period \(hh:mm:ss\) (\d\d):(\d\d):(\d\d)")
_LENGTH_UNIT = re.compile(rf"(?im)(?:^[#/%; ]*|\t)(?:length )?units?{_IS}\t?(\w+)")
# Vicon gives the name of a section, and below it the bare rate.
_SECTION_RATE = re.compile(
    rf"(?m)^(?:Trajectories|Devices|Model Outputs|Objects|Joints|Segments)\t*\n{_NUMBER}\t*$"
)


class Stated(NamedTuple):
    rate: float | None = None
    length_unit: str = ""
    layout: str | None = None


def layout_comment(layout: str) -> str:
    """The line above a header that declares the vendor's skeleton."""
    return f"# layout: {layout}\n"


def read(rows: Sequence[Sequence[str]]) -> Stated:
    """`rows` are the cells of each line above the first row of values."""
    text = "\n".join([*map("\t".join, rows), *_keys_above_values(rows)])
    layout = re.search(r"(?m)^#\s*layout:\s*(\w+)", text)
    lengths = [unit for unit in _LENGTH_UNIT.findall(text) if units.quantity(unit) == "length"]
    return Stated(rate_in(text), lengths[0] if lengths else "", layout[1] if layout else None)


def rate_in(text: str) -> float | None:
    """None where it states no rate, or several."""
    if found := _EPOCH_LENGTH.search(text):  # ActiGraph's counts are slower than its sensor
        hours, minutes, seconds = map(int, found.groups())
        if length := 3600 * hours + 60 * minutes + seconds:
            return 1 / length
    bare = [(number, "") for p in (_RATE_IN_WORDS, _SECTION_RATE) for number in p.findall(text)]
    rates = {_hertz(number, unit) for number, unit in _KEYED_RATE.findall(text) + bare} - {None}
    return rates.pop() if len(rates) == 1 else None


def rate_in_rows(rows: Sequence[Sequence[str]]) -> float | None:
    """Empatica's first row is the start time of each column, and its second row the rate."""
    try:
        (start,), (rate,), values = ({float(cell) for cell in row} for row in rows[:3])
    except ValueError:
        return None
    return rate if EPOCHS[0] < start < EPOCHS[1] and 0 < rate < 1e4 and max(values) < 1e8 else None


def _keys_above_values(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    for keys, values in pairwise(rows):
        if not any(letter.isdigit() for key in keys for letter in key):
            yield from (f"{key}\t{value}" for key, value in zip(keys, values, strict=False))


def _hertz(number: str, unit: str) -> float | None:
    value = float(number.replace(",", "."))
    if value and units.quantity(unit) == "time":  # a period that is called a rate
        return 1 / (value * (units.factor(unit, "s") or 1.0))
    return value * {"": 1, "hz": 1, "fps": 1, "khz": 1000}.get(unit.lower(), 0) or None
