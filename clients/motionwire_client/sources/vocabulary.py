"""What titles and cells mean: the same as in a file, so that a live stream fits a model of files.

`vocabulary.json` is made from the library's own tables, which give the reasons for its values.
"""

import json
import re
import unicodedata
from importlib import resources
from typing import NamedTuple

import numpy as np

from motionwire_client.sources.base import Floats

_WORDS = json.loads(resources.files(__package__).joinpath("vocabulary.json").read_bytes())
MISSING = frozenset(_WORDS["missing"])
TICKS: dict[str, float] = _WORDS["ticks"]
COUNTED_ROWS: int = _WORDS["counted_rows"]
SENSOR_TITLE = re.compile(_WORDS["sensor_title"])
KEYPOINT_COUNTS: list[int] = _WORDS["keypoint_counts"]
_FIELD = f"(?P<field>[xyz]|{_WORDS['confidence']})"
_NAMED_POINTS = [f"(?P<point>.+)_{_FIELD}", f"{_FIELD}_(?P<point>.+)"]
_ROLES = [(role, re.compile(pattern)) for role, pattern in _WORDS["roles"]]


class Title(NamedTuple):
    name: str
    unit: str
    role: str
    rank: int = 0
    """Of several clocks, the lowest is used."""


class Field(NamedTuple):
    """What a column would hold of a tracked point."""

    point: str
    part: str
    """An axis, or a word for a confidence."""
    numbered: bool


def field(name: str) -> Field | None:
    for pattern in _WORDS["numbered_points"]:
        if found := re.fullmatch(pattern, name):
            return Field(found["kind"] + found["point"], found["field"], numbered=True)
    for pattern in _NAMED_POINTS:
        if found := re.fullmatch(pattern, name):
            return Field(found["point"], found["field"], numbered=False)
    return None


def title(text: str) -> Title:
    name, unit = text, ""
    if found := re.fullmatch(_WORDS["brackets"], unicodedata.normalize("NFKC", text)):
        name, unit = found[1], (found[2] or found[3] or "").strip()
    name = re.sub(r"(^|_)([xyzw])_axis$", r"\1\2", tidy(name))
    for rank, (role, pattern) in enumerate(_ROLES):
        if pattern.fullmatch(name):
            if role == "clock" and not seconds_in(unit):
                if unit:  # such as a time zone
                    rank += len(_ROLES)
                unit = next(filter(seconds_in, reversed(name.split("_"))), "")
            return Title(name, unit, role, rank)
    if seconds_in(unit):
        return Title(name, unit, "clock", 2 * len(_ROLES))
    return Title(name, unit, "channel")


def tidy(name: str) -> str:
    """Lower-case words joined by underscores."""
    words = re.sub(_WORDS["hump"], "_", unicodedata.normalize("NFC", name)).lower()
    return re.sub(r"[\s_.:/\\,;'\"()\[\]{}-]+", "_", words).strip("_")


def seconds_in(unit: str) -> float | None:
    """None unless it is a unit of time."""
    seconds: float | None = _WORDS["time_units"].get(unicodedata.normalize("NFKC", unit).lower())
    return seconds


def counts(name: str, values: Floats) -> bool:
    """Whether a column that its title makes a channel holds a counter or an epoch."""
    steps = np.diff(values)
    if name.endswith(("_x", "_y", "_z")) or not len(steps):
        return False
    if epoch_tick(values[0]) and (steps >= 0).all():
        return True
    if name in _WORDS["maybe_counters"] and (steps > 0).all() and (values % 1 == 0).all():
        return True
    by_one = len(steps) >= COUNTED_ROWS and np.mean(steps == 1) >= _WORDS["counting_steps"]
    return bool(by_one and (values % 1 == 0).all()) and name not in ("x", "y", "z")


def bare_tick(first: float, step: float) -> float:
    """The seconds in one unit of a clock that does not state its unit."""
    if (tick := epoch_tick(first)) and step * tick < _WORDS["longest_epoch_step_s"]:
        return tick
    return [TICKS[unit] for least, unit in _WORDS["unit_from_step"] if step >= least][-1]


def epoch_tick(reading: float) -> float | None:
    earliest, latest = _WORDS["epochs"]
    return next((tick for tick in TICKS.values() if earliest < reading * tick < latest), None)
