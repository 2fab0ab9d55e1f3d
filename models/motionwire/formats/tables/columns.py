"""What each column of a table is for, from its title."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache

from motionwire.formats.tables.vocabulary import BRACKETS, ROLES, Role
from motionwire.signals import names, units

_PATTERNS = [(role, re.compile(pattern)) for role, pattern in ROLES]


@dataclass(frozen=True)
class Column:
    title: str
    """As the file has it."""
    name: str
    unit: str
    role: Role
    rank: int = 0
    """Lower is surer."""


@lru_cache(maxsize=64)
def plan(titles: tuple[str, ...], unit_row: tuple[str, ...] = ()) -> tuple[Column, ...]:
    padded = unit_row + ("",) * len(titles)
    found = [_column(title, unit) for title, unit in zip(titles, padded, strict=False)]
    # Brackets that tell two columns apart, as in "acc (x)", are part of the name.
    taken = [column.name for column in found if column.role == "channel"]
    if len(set(taken)) < len(taken):
        found = [
            replace(c, name=names.tidy(c.title), unit=c.unit if units.quantity(c.unit) else "")
            if c.role == "channel" and taken.count(c.name) > 1
            else c
            for c in found
        ]
    return tuple(found)


def best(columns: tuple[Column, ...], role: Role) -> int | None:
    """The position of the column that is surest to have `role`."""
    ranked = [(column.rank, n) for n, column in enumerate(columns) if column.role == role]
    return min(ranked)[1] if ranked else None


def _column(title: str, unit: str) -> Column:
    name = title
    if found := BRACKETS.fullmatch(unicodedata.normalize("NFKC", title)):
        name, unit = found[1], found[2] or found[3] or unit
    name, unit = names.tidy(name), units.standard(unit)
    name = re.sub(r"(^|_)([xyzw])_axis$", r"\1\2", name)
    for rank, (role, pattern) in enumerate(_PATTERNS):
        if pattern.fullmatch(name):
            if role == "clock" and units.quantity(unit) != "time":
                # MetaWear puts the time zone in the brackets, beside a better clock.
                if unit:
                    rank += len(_PATTERNS)
                spelled = [word for word in name.split("_") if units.quantity(word) == "time"]
                unit = units.standard(spelled[-1]) if spelled else ""
            return Column(title, name, unit, role, rank)
    if units.quantity(unit) == "time":
        return Column(title, name, unit, "clock", 2 * len(_PATTERNS))
    return Column(title, name, unit, "channel")
