"""Find the table in a text file: its separator, its header, and what stands above it."""

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from motionwire.errors import DataError
from motionwire.formats.sources import MAX_COLUMNS, ForeignError, InputFile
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
    layout: str | None
    """From a comment above the header, if there is one."""
    skip: int
    """The number of lines before the first row of values."""
    sample: tuple[str, ...]
    """The first row of values."""
    decimal_comma: bool


class _Header(NamedTuple):
    last_line: int
    """Of the titles and their units. With no header, the line before the first row."""
    titles: Sequence[str]
    units: Sequence[str] = ()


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
    wordy = {
        n: split(head[n].lstrip("# "), separator)
        for n in sorted(set(range(valued[-1])).difference(valued))
    }
    width = _width(name, [head[n] for n in valued], separator)
    wide = [n for n, cells in wordy.items() if 2 * _filled(cells) > width]
    if candidates := [n for n in wide if n in filled] or wide:
        header = _header_among(_above_the_rows(candidates, head, valued, separator), wordy)
    elif columns:
        header = _Header(valued[0] - 1, columns)
    else:
        line = _odd_header(name, head, filled, valued, separator)
        header = _Header(line, split(head[line], separator))
    rows = [head[n] for n in valued if n > header.last_line]
    if not rows:
        raise DataError(f"{name} has no rows of numbers")
    return Dialect(
        separator=separator,
        titles=tuple(header.titles),
        units=tuple(header.units),
        layout=_declared_layout(head[: max(header.last_line, 0)]),
        skip=header.last_line + 1,
        sample=tuple(split(rows[0], separator)),
        decimal_comma=_has_decimal_commas(name, rows, separator),
    )


def layout_comment(layout: str) -> str:
    """The line above a header that declares the vendor's skeleton."""
    return f"# layout: {layout}\n"


def _declared_layout(preamble: Sequence[str]) -> str | None:
    found = re.search(r"(?m)^# *layout: *(\w+)", "\n".join(preamble))
    return found[1] if found else None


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
        return not usual or 2 * len(usual & _valued_columns(line, separator)) > len(usual)

    first_row = next(n for n in valued if is_row(head[n]))
    return [n for n in candidates if n < first_row] or candidates


def _header_among(candidates: Sequence[int], wordy: Mapping[int, list[str]]) -> _Header:
    """The last of the lines that are wide enough, with any units or groups beside it.

    `wordy` has the cells of each line that holds no number.
    """
    # A header that comes again lower down is from files joined end to end.
    at = next(n for n in candidates if wordy[n] == wordy[candidates[-1]])
    titles = wordy[at]
    if at - 1 in candidates and _are_units(titles):
        titles = wordy[at - 1]
        if at - 2 in candidates and set(titles) <= {"CAL", "UNCAL", "RAW", ""}:  # older Shimmers
            titles = [" ".join(pair).strip() for pair in zip(wordy[at - 2], titles, strict=False)]
        return _Header(at, titles, units=wordy[at])
    if at - 1 in wordy and _filled(titles) > len(set(filter(None, titles))):
        titles = _grouped(wordy[at - 1], titles)
    if at + 1 in wordy and _are_units(wordy[at + 1]):
        return _Header(at + 1, titles, units=wordy[at + 1])
    return _Header(at, titles)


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
            "add a row of names, or give them (option columns)"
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
