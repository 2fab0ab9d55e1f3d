"""Find the table in a text file: its separator, its header, and what stands above it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, repeat
from typing import NamedTuple

from motionwire.errors import DataError
from motionwire.formats.sources import MAX_COLUMNS, ForeignError, InputFile
from motionwire.formats.tables import preamble
from motionwire.formats.tables.preamble import Stated
from motionwire.formats.tables.vocabulary import MISSING
from motionwire.signals import units

HEAD_LINES = 100
"""The header must be among these."""
_VALUE = r"[-+−]?[.,]?\d[\d.,:/T +-]*+(?:[eE][-+]?\d++|Z)?"


@dataclass(frozen=True)
class Dialect:
    separator: str
    """A space stands for any run of blanks."""
    titles: tuple[str, ...]
    units: tuple[str, ...]
    """From a row of units below the header, if there is one."""
    stated: Stated
    skip: int
    """The number of lines before the first row of values."""
    sample: tuple[str, ...]
    """The first row of values."""
    decimal_comma: bool


class _Header(NamedTuple):
    first_line: int
    last_line: int
    """Of the titles and their units. With no header, the line before the first row."""
    titles: Sequence[str]
    units: Sequence[str] = ()
    rate: float | None = None


def sniff(name: str, head: Sequence[str], columns: Sequence[str]) -> Dialect:
    """The dialect of the file whose first lines are `head`. `columns` stands in for a header."""
    filled = [n for n, line in enumerate(head) if line.strip(' \t\r,;"`') and line[0] != "#"]
    if not filled:
        raise ForeignError(f"{name} is empty")
    separator = _separator([head[n] for n in filled])
    has_value = _value_finder(separator)
    valued = [n for n in filled if has_value(head[n])]
    if not valued:
        raise ForeignError(f"{name} has no rows of numbers")
    wordy = {
        n: split(head[n].lstrip("# "), separator)
        for n in sorted(set(range(valued[-1])).difference(valued))
    }
    width = _width(name, [head[n] for n in valued], separator)
    wide = [n for n, cells in wordy.items() if 2 * _filled(cells) > width]
    if candidates := [n for n in wide if n in filled] or wide:
        header = _header_among(_above_the_rows(candidates, head, valued, separator), wordy)
    else:
        rows = {n: split(head[n], separator) for n in valued}
        header = _odd_header(name, {n: wordy[n] for n in filled if n in wordy}, rows, columns)
    lines = [head[n] for n in valued if n > header.last_line]
    if not lines:
        raise DataError(f"{name} has no rows of numbers")
    sample = split(lines[0], separator)
    # Comments and titles are prose, and spaces do not part their cells.
    above = [
        [line.strip()] if separator == " " else split(line, separator)
        for line in head[: max(header.first_line, 0)]
    ]
    stated = preamble.read(above) if above else Stated()
    titles = header.titles
    if len(columns) == len(sample) != len(titles):
        titles = columns
    elif rate := preamble.rate_in(titles[0]):  # "acceleration (mg) - ... - sampleRate = 5 seconds"
        titles, header = [titles[0].partition(" - ")[0], *titles[1:]], header._replace(rate=rate)
    return Dialect(
        separator=separator,
        titles=tuple(titles),
        units=tuple(header.units),
        stated=stated._replace(rate=header.rate or stated.rate),
        skip=header.last_line + 1,
        sample=tuple(sample),
        decimal_comma=_has_decimal_commas(name, lines, separator),
    )


def _width(name: str, rows: Sequence[str], separator: str) -> int:
    # The last line may be cut short.
    width = max(_filled(split(row, separator)) for row in rows[-2:])
    if width > MAX_COLUMNS:
        raise DataError(f"{name} has {width:,} columns; the limit is {MAX_COLUMNS:,}")
    return width


def _above_the_rows(
    candidates: list[int], head: Sequence[str], valued: Sequence[int], separator: str
) -> list[int]:
    """Details above the header hold numbers too, but words among the rows are no header."""
    if candidates[-1] <= valued[0]:
        return candidates
    usual = _valued_columns(head[valued[-1]], separator)

    def is_row(line: str) -> bool:
        own, cells = _valued_columns(line, separator), split(line, separator)
        words = _filled([cells[n] for n in usual - own if n < len(cells)])
        return not usual or (2 * len(usual & own) > len(usual) and min(usual) in own and not words)

    first_row = next(n for n in valued if is_row(head[n]))
    return [n for n in candidates if n < first_row] or candidates


def _header_among(candidates: Sequence[int], wordy: Mapping[int, list[str]]) -> _Header:
    """The last of the lines that are wide enough, with any units or groups beside it.

    `wordy` has the cells of each line that holds no number.
    """
    # A header that comes again lower down is from files joined end to end.
    at = next(n for n in candidates if wordy[n] == wordy[candidates[-1]])
    if at - 1 in candidates and _are_units(wordy[at]):
        at -= 1
    titles, unit_row = wordy[at], wordy.get(at + 1, [])
    if not (unit_row and _are_units(unit_row)):
        unit_row = []
    if at - 1 in candidates and set(titles) <= {"CAL", "UNCAL", "RAW", ""}:  # older Shimmers
        titles = [" ".join(pair).strip() for pair in zip(wordy[at - 1], titles, strict=False)]
    elif at - 1 in wordy:
        titles = _with_groups(titles, [wordy[n] for n in sorted(wordy)[::-1] if n < at])
    return _Header(at, at + bool(unit_row), titles, unit_row)


def split(line: str, separator: str) -> list[str]:
    if '"' in line:
        line = line.strip(" \r").replace("\r", " ")[: csv.field_size_limit()]
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(None if separator == " " else separator)
    return [cell.strip() for cell in cells]


def text_rows(source: InputFile) -> list[tuple[int, list[str]]]:
    """The lines and cells of a small table of text, such as labels, without its empty rows."""
    text = source.text()
    return split_rows(source.name, text, strict=text.count('"') % 2 == 1)


def split_rows(name: str, text: str, strict: bool = False) -> list[tuple[int, list[str]]]:
    lines = [line for line in text[:65536].splitlines()[:HEAD_LINES] if line.strip(" `")]
    reader = csv.reader(
        io.StringIO(text, newline=None),
        delimiter=_separator(lines),
        skipinitialspace=True,
        strict=strict,
    )
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise DataError(f"{name}, line {reader.line_num}: {error}") from error
    return [(line, cells) for line, cells in rows if any(cell.strip("`") for cell in cells)]


def _separator(lines: Sequence[str]) -> str:
    """The first separator that most of the last lines have. Commas may be decimal, so come late."""
    tail = [re.sub('"[^"]*"', "", line).strip(" \r") for line in lines[-5:]]
    return next((s for s in "\t;,| " if 2 * sum(s in line for line in tail) > len(tail)), ",")


@cache
def _value_finder(separator: str) -> Callable[[str], object]:
    edge = re.escape(separator)
    value = _VALUE.replace(",", "") if separator == "," else _VALUE
    if separator == " ":
        return re.compile(rf"(?:^|\s){value.replace(' ', '')}(?:\s|$)").search
    quoted = rf'"{_VALUE}"'
    return re.compile(rf"(?:^|{edge}) *+(?:{value}|{quoted})[ \r]*+(?:{edge}|$)").search


def _valued_columns(line: str, separator: str) -> set[int]:
    return {n for n, cell in enumerate(split(line, separator)) if re.fullmatch(_VALUE, cell)}


def _filled(cells: Sequence[str]) -> int:
    return sum(cell.lower() not in MISSING for cell in cells)


def _are_units(cells: list[str]) -> bool:
    plain = [
        cell
        for cell in cells
        if not units.standard(cell) or cell[0] in "([" or (units.quantity(cell) and cell != "t")
    ]
    return 2 * len(plain) >= len(cells) or cells[:1] in (["s"], ["ms"])


def _with_groups(titles: list[str], rows_above: Sequence[list[str]]) -> list[str]:
    """Names such as x, y, z, x, y, z, told apart by as many of the rows above as that takes."""
    if not titles[0] and all(re.fullmatch(r"([XYZ]\d+)?", title) for title in titles):
        # A TRC file numbers the axes, and has every other title in the row with its markers.
        beside = chain(rows_above[0], repeat(""))
        titles = [title[:1] or other for title, other in zip(titles, beside, strict=False)]
    for groups in rows_above:
        counts = Counter(filter(None, titles))
        if len(counts) == counts.total() or not any(groups[1:]):
            break
        if {"ID", "Parent"}.isdisjoint(groups[:2]):  # Motive's, which name no column
            titles = _grouped(groups, titles, {title for title in counts if counts[title] > 1})
    return titles


def _grouped(groups: Sequence[str], titles: Sequence[str], twice: set[str]) -> list[str]:
    """A merged cell gives its group once."""
    # In "Ann:Knee", a model must not depend on who it was.
    if len({group.partition(":")[0] for group in groups if ":" in group}) == 1:
        groups = [group.rpartition(":")[2] for group in groups]
    group, named = "", []
    for column, title in enumerate(titles):
        group = (groups[column] if column < len(groups) else "") or group
        named.append(f"{group} {title}" if title in twice else title)
    return named


def _odd_header(
    name: str,
    wordy: Mapping[int, list[str]],
    rows: Mapping[int, list[str]],
    columns: Sequence[str],
) -> _Header:
    """A header that numbers its columns, is too short for its rows, or is not there."""
    width = max(map(len, list(rows.values())[-2:]))
    at = next(n for n, cells in rows.items() if 2 * len(cells) > width)
    first = [cells for n, cells in rows.items() if n >= at][:3]
    if _numbers_its_columns(first[0]) and not (columns and "".join(first[-1]).isdigit()):
        return _Header(at, at, first[0])
    if columns:
        rate = preamble.rate_in_rows(first)
        return _Header(at, at + 1 if rate else at - 1, columns, rate=rate)
    before = [n for n, cells in wordy.items() if n < at and _filled(cells) > 1]
    if not before:
        raise DataError(
            f"{name} has no header, and channels match by name: "
            "add a row of names, or give them (option columns)"
        )
    return _Header(before[-1], before[-1], wordy[before[-1]])


def _numbers_its_columns(cells: Sequence[str]) -> bool:
    numbers = [cell for cell in cells if re.fullmatch(_VALUE, cell)]
    return len(numbers) > 1 and numbers == [str(n) for n in range(len(numbers))]


def _has_decimal_commas(name: str, rows: Sequence[str], separator: str) -> bool:
    text = "\n".join(rows)
    if separator == ",":
        text = (
            "\n".join(re.findall(r'"[-+−]?[\d.,]+(?:[eE][-+]?\d+)?"', text)) if '"' in text else ""
        )
    commas = re.findall(r"(?<![\w:.,])\d[\d.]*+,\d++(?![.,]\d)", text)
    if not commas:
        return False
    if all(re.fullmatch(r"[1-9]\d{0,2},\d{3}", number) for number in commas) and (
        separator == "," or "." in text
    ):
        raise DataError(
            f"{name}: the comma in {commas[0]} could mark decimals or thousands; "
            "save the numbers without thousands separators"
        )
    return True
