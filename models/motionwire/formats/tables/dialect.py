"""Find the table in a text file: its separator, its header, and what stands above it."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from motionwire.errors import DataError
from motionwire.formats.sources import MAX_COLUMNS, ForeignError, Source
from motionwire.formats.tables.cells import MISSING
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
    preamble: tuple[str, ...]
    skip: int
    """The number of lines before the first row of values."""
    sample: tuple[str, ...]
    """The first row of values."""
    decimal_comma: bool


def sniff(name: str, head: Sequence[str], columns: Sequence[str] | None) -> Dialect:
    """The dialect of the file whose first lines are `head`. `columns` stands in for a header."""
    filled = [n for n, line in enumerate(head) if line.strip(' \t\r,;"`') and line[0] != "#"]
    if not filled:
        raise ForeignError(f"{name} is empty")
    separator = _separator([head[n] for n in filled])
    has_value = _value_finder(separator)
    valued = [n for n in filled if has_value(head[n])]
    if not valued:
        raise ForeignError(f"{name} has no rows of numbers")
    # The last line may be cut short.
    width = max(_filled(split(head[n], separator)) for n in valued[-2:])
    if width > MAX_COLUMNS:
        raise DataError(f"{name} has {width:,} columns; the limit is {MAX_COLUMNS:,}")
    wordy = {
        n: split(head[n].lstrip("# "), separator)
        for n in sorted(set(range(valued[-1])).difference(valued))
    }
    above = [n for n, cells in wordy.items() if 2 * _filled(cells) > width]
    above = [n for n in above if n in filled] or above
    if above and above[-1] > valued[0]:
        # Details above the header hold numbers too, but words among the rows are no header.
        usual = _valued_columns(head[valued[-1]], separator)
        start = next(
            n
            for n in valued
            if 2 * len(usual & _valued_columns(head[n], separator)) >= len(usual) + bool(usual)
        )
        above = [n for n in above if n < start] or above
    if above:
        # A header that comes again lower down is from files joined end to end.
        at = next(n for n in above if wordy[n] == wordy[above[-1]])
        titles, unit_row = wordy[at], []
        if at - 1 in above and _are_units(titles):
            titles, unit_row = wordy[at - 1], titles
            if at - 2 in above and set(titles) <= {"CAL", "UNCAL", "RAW", ""}:  # older Shimmers
                titles = [
                    " ".join(pair).strip() for pair in zip(wordy[at - 2], titles, strict=False)
                ]
        elif at - 1 in wordy and _filled(titles) > len(set(filter(None, titles))):
            titles = _grouped(wordy[at - 1], titles)
        if not unit_row and at + 1 in wordy and _are_units(wordy[at + 1]):
            at, unit_row = at + 1, wordy[at + 1]
    elif columns:
        at, titles, unit_row = valued[0] - 1, list(columns), []
    else:
        at, unit_row = _odd_header(name, head, filled, valued, separator), []
        titles = split(head[at], separator)
    rows = [head[n] for n in valued if n > at]
    if not rows:
        raise DataError(f"{name} has no rows of numbers")
    decimal_comma = _has_decimal_commas(name, rows, separator)
    preamble = tuple(head[: max(at, 0)])
    sample = tuple(split(rows[0], separator))
    return Dialect(
        separator, tuple(titles), tuple(unit_row), preamble, at + 1, sample, decimal_comma
    )


def split(line: str, separator: str) -> list[str]:
    if '"' in line:
        line = line.strip(" \r").replace("\r", " ")[: csv.field_size_limit()]
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(None if separator == " " else separator)
    return [cell.strip() for cell in cells]


def text_rows(source: Source) -> list[tuple[int, list[str]]]:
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


def _grouped(groups: Sequence[str], titles: Sequence[str]) -> list[str]:
    """Names such as x, y, z, x, y, z with the group above each, which a merged cell gives once."""
    group, named = "", []
    for column, title in enumerate(titles):
        group = (groups[column] if column < len(groups) else "") or group
        named.append(f"{group} {title}" if titles.count(title) > 1 else title)
    return named


def _odd_header(
    name: str, head: Sequence[str], filled: Sequence[int], valued: Sequence[int], separator: str
) -> int:
    """The line of a header that is too short for its rows, or that numbers its columns."""
    first = split(head[valued[0]], separator)
    numbered = [cell for cell in first if cell.isdigit()]
    if len(numbered) > 1 and numbered == [str(n) for n in range(len(numbered))]:
        return valued[0]
    before = [n for n in filled if n < valued[0] and len(split(head[n], separator)) > 1]
    if not before:
        raise DataError(
            f"{name} has no header, and channels match by name: "
            "add a row of names, or give them (--columns time,acc_x,...)"
        )
    return before[-1]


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
