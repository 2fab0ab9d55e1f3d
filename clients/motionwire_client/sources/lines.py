"""The samples in a line of text, as boards and scripts print them."""

import csv
import math
import re
from collections.abc import Iterator
from typing import Any

import orjson

from motionwire_client.sources.vocabulary import MISSING

Row = list[Any] | dict[str, Any]
"""Cells by position or by name."""

_NAMED = re.compile(r"(?<![\w.])([^\W\d][\w.]*) *[:=][ \t]*([^\s,;]+)")
_MAX_DEPTH = 8


class Words(list[str]):
    """Cells that only spaces separate, as they do the words of a sentence."""


def rows(line: str) -> list[Row]:
    """`1,2,3` with any usual separator, `ax:1 ay:2`, or JSON: one sample, or a list of them."""
    if line.startswith(("{", "[")):
        try:
            parsed = orjson.loads(line)
        except orjson.JSONDecodeError:
            return [[line]]
        several = isinstance(parsed, list) and parsed and isinstance(parsed[0], list | dict)
        return [
            sample if isinstance(sample, list) else dict(_flattened("", sample, 0))
            for sample in (parsed if several else [parsed])
        ]
    if _NAMED.match(line):
        return [dict(_NAMED.findall(line))]
    return [_cells(line)]


def number(cell: Any) -> float | None:
    """NaN for a missing value, and None for what is no number."""
    try:
        return float(cell)
    except (ValueError, TypeError):
        missing = cell is None or (isinstance(cell, str) and cell.strip().lower() in MISSING)
        return math.nan if missing else None


def is_sample(row: Row) -> bool:
    """Whether it holds numbers, unlike a header or a board's greeting."""
    values = [number(cell) for cell in (row.values() if isinstance(row, dict) else row)]
    numbers = sum(value is not None and not math.isnan(value) for value in values)
    return numbers > 0 and (isinstance(row, dict) or numbers >= values.count(None))


def _cells(line: str) -> list[str]:
    # Only where a comma does not separate can it be a decimal comma.
    separator = ";" if ";" in line else "\t" if "\t" in line and ",\t" not in line else ","
    if separator != ",":
        line = line.replace(",", ".")
    elif "," not in line:
        return Words(line.split())
    if '"' not in line:
        return line.split(separator)
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]


def _flattened(name: str, value: Any, depth: int) -> Iterator[tuple[str, Any]]:
    """`{"acc": {"x": 1}}` and `{"acc": [1, 2, 3]}` both give `acc_x`."""
    if isinstance(value, list):
        value = dict(zip("xyz" if len(value) == 3 else range(len(value)), value, strict=True))
    if isinstance(value, dict) and depth < _MAX_DEPTH:
        for key, inner in value.items():
            yield from _flattened(f"{name}_{key}" if name else str(key), inner, depth + 1)
    else:
        yield name, value
