"""What each column of a table is for, from its title."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from motionwire.signals import names, units

Role = Literal["channel", "clock", "counter", "label", "subject", "segment", "other"]

# "Time" in the languages of phyphox and of spreadsheets.
_TIME = (
    "time|zeit|temps|tiempo|tempo|tijd|czas|čas|tid|aika|idő|timp|zaman|vreme|"
    "время|час|χρόνος|时间|時間|시간|thời_gian|เวลา"
)
# The first pattern that fits a whole name gives its role. Where several columns have one role,
# the one that fits the earliest pattern is used.
_ROLES: tuple[tuple[Role, str], ...] = (
    ("label", "label"),
    ("label", "labels|(activity|action|class|gesture|exercise|label)(_?(name|label))?"),
    ("label", "(activity|action|class|gesture|exercise|label)_?id"),
    ("subject", "subject"),
    ("subject", "(subject|participant|person|user|body)(_?(id|name))?"),
    ("segment", "segment(_?id)?"),
    ("clock", _TIME),
    ("clock", "(.*_)?(time_?stamps?|epoch?|unix|sample_?time_?fine|date_?time)(_(?![xyz]$).*)?"),
    ("clock", rf"({_TIME})_(?![xyz]$|of_flight).*|t|ts|times|t_[mun]?s|[mun]s|sec(ond)?s?"),
    ("clock", "(.*_)?(time|elapsed|clock|utc|uptime|(milli|micro|nano)(s|seconds))(_[mun]?s)?"),
    ("clock", "elapsed_.*|date|datum"),
    ("counter", "frames?(_?(id|no|nr|num|number|index|idx|count))?"),
    (
        "counter",
        "(.*_)?counter|(packet|sample|row|seq|sequence)_?(id|no|nr|num|number|index|count)",
    ),
    ("counter", "|#|unnamed_\\d+|idx|row|seq|sequence|packet|ticks?"),
    ("other", "(.*_)?(status|state|flags?|battery|batt|rssi|checksum|crc)(_.*)?"),
    ("other", "(.*_)?(visibility|vis|presence|confidence|conf|likelihood|tracked|id)"),
    ("other", "(landmark|lm|joint|keypoint|kp|point)_?(name|index|idx|no|number|type)?"),
    ("other", "notes?|comments?|remarks?|trial|session|take|rep|repetition|file(_?name)?"),
)
_PATTERNS = [(role, re.compile(pattern)) for role, pattern in _ROLES]
_BRACKETS = re.compile(r"(.+?)\s*(?:\((.*)\)|\[(.*)\])\s*")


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
    if found := _BRACKETS.fullmatch(unicodedata.normalize("NFKC", title)):
        name, unit = found[1], found[2] or found[3] or unit
    name, unit = names.tidy(name), units.standard(unit)
    name = re.sub(r"(^|_)([xyzw])_axis$", r"\1\2", name)
    for rank, (role, pattern) in enumerate(_PATTERNS):
        if pattern.fullmatch(name):
            if role == "clock" and units.quantity(unit) != "time":
                # MetaWear puts the time zone in the brackets, beside a better clock.
                rank += len(_PATTERNS) * bool(unit)
                spelled = [word for word in name.split("_") if units.quantity(word) == "time"]
                unit = units.standard(spelled[-1]) if spelled else ""
            return Column(title, name, unit, role, rank)
    if units.quantity(unit) == "time":
        return Column(title, name, unit, "clock", 2 * len(_PATTERNS))
    return Column(title, name, unit, "channel")
