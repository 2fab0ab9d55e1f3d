"""What each column of a table is for, from its title."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from motionwire import wording
from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.tables.vocabulary import BRACKETS, LATITUDE, ROLES, SATELLITE_FIX, Role
from motionwire.signals import names, units

_PATTERNS = [(role, re.compile(pattern)) for role, pattern in ROLES]
_MAGNETIC = re.compile(r"(^|_)mag(?!nitude)(n?_?[xyz]|net)|^[bm]_?[xyz]$")
_GAUSS = {"g": "gauss", "mg": "mgauss"}
_GIVEN = -1
"""The rank of a role that the caller gave."""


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
    if any(re.fullmatch(LATITUDE, column.name) for column in found):
        fix = {c for c in found if c.role == "channel" and re.fullmatch(SATELLITE_FIX, c.name)}
        if len(fix) < len(taken):
            found = [replace(c, role="other") if c in fix else c for c in found]
    return tuple(found)


def renamed(name: str, titles: tuple[str, ...], options: Options) -> tuple[str, ...]:
    """The titles with the caller's names. A column keeps its unit, unless it is given another."""
    if not options.columns:
        return titles
    own = plan(titles)
    if options.renames:
        places = ((find(own, old), new) for old, new in options.renames.items())
        given = {n: new for n, new in places if n is not None}
    else:
        filled = len(titles) - (not titles[-1])  # a separator may end the header
        channels = [n for n, column in enumerate(own) if column.role == "channel"]
        choices = (range(len(titles)), range(filled), channels)
        chosen = next((each for each in choices if len(each) == len(options.titles)), None)
        if chosen is None:
            raise DataError(
                f"{name}: {len(options.titles)} names were given for {filled} columns, of which "
                f"{len(channels)} are channels. Rename some as old=new (option columns), or skip "
                "what stands above the table (option skip_rows)"
            )
        given = dict(zip(chosen, options.titles, strict=True))
    found = list(titles)
    for n, new in given.items():
        unit = BRACKETS.fullmatch(titles[n]) and not BRACKETS.fullmatch(new) and own[n].unit
        found[n] = f"{new} ({unit})" if unit else new
    return tuple(found)


def assigned(name: str, columns: tuple[Column, ...], options: Options) -> tuple[Column, ...]:
    """With the roles that the caller gave to some of them."""
    given: dict[Role, str | None] = {"clock": options.time_column, "label": options.label_column}
    if isinstance(options.split, str):
        n = find(columns, options.split)
        given["other"] = options.split if n is not None and columns[n].role == "channel" else None
    for role, title in given.items():
        if title is None:
            continue
        if (n := find(columns, title)) is None:
            there = wording.listed([column.title for column in columns if column.title], 12)
            raise DataError(f"{name} has no column {title} (it has {there})")
        columns = (*columns[:n], replace(columns[n], role=role, rank=_GIVEN), *columns[n + 1 :])
    return columns


def find(columns: Sequence[Column], title: str) -> int | None:
    """The position of the column that a person calls `title`."""
    key = names.key(title)
    fitting = [
        (column.title != title, n)
        for n, column in enumerate(columns)
        if key and key in (names.key(column.title), names.key(column.name))
    ]
    return min(fitting)[1] if fitting else None


def best(columns: Sequence[Column], role: Role) -> int | None:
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
    if unit in _GAUSS and _MAGNETIC.search(name):
        unit = _GAUSS[unit]
    return Column(title, name, unit, "channel")
