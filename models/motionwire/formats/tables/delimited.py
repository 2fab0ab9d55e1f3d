"""Parse a text table block by block.

polars takes each block as it stands. It pads short rows silently and names no line when it
fails, so a block that it cannot vouch for is split again by the `csv` module, row by row.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain
from typing import IO

import numpy as np
import polars as pl

from motionwire.arrays import Ints
from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.sources import MAX_COLUMNS, Budget, decode
from motionwire.formats.tables import columns, takes
from motionwire.formats.tables.cells import NOT_AVAILABLE, RowBlock
from motionwire.formats.tables.dialect import HEAD_LINES, Dialect, sniff
from motionwire.formats.tables.vocabulary import Role

BLOCK_BYTES = 8 * 2**20
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?|nan|NaN|")
_NULLS = [*NOT_AVAILABLE, "#N/A"]
_SERIAL_STAMP = re.compile(rb"(?m)^\d\d:\d\d:\d\d\.\d{3} -> ")
"""When the Arduino monitor got a line, which is not when it was measured."""
_KEYED_VALUE = re.compile(rb"([A-Za-z]\w*+) *+[:=] *+[-+]?[\d.]++(?:[eE][-+]?\d++)?[,;\t ]*+")
"""As in `ax:0.1,ay:0.2`, for the Arduino plotter."""
_KEYED_LINE = re.compile(rb"(?:%b){1,%d}" % (_KEYED_VALUE.pattern, MAX_COLUMNS))


def parse(
    name: str, file: IO[bytes], options: Options, notes: list[str], budget: Budget
) -> tuple[Dialect, Iterator[RowBlock]]:
    """The table's dialect and its rows. What the rows make us decide is added to `notes`."""
    pieces = _pieces(name, file)
    first = next(pieces, b"").removeprefix(b"\xef\xbb\xbf")
    if b"\0" in first[:16]:
        raise DataError(f"{name} is not UTF-8 text; save it as CSV in UTF-8")
    if options.skip_rows:
        first = _after(options.skip_rows, name, chain([first], pieces))
    head = first.split(b"\n", HEAD_LINES)[:HEAD_LINES]
    cleaned, keys = _cleaner(head)
    if cleaned:
        first, pieces = cleaned(first), map(cleaned, pieces)
        head = first.split(b"\n", HEAD_LINES)[:HEAD_LINES]
    # Only the names must be good text: devices put odd bytes in the lines above them.
    dialect = sniff(name, [line.decode(errors="replace") for line in head], keys or options.titles)
    dialect = replace(dialect, titles=tuple(keys)) if keys else dialect
    titles = columns.renamed(name, dialect.titles, options)
    plan = columns.assigned(name, columns.plan(titles), options)
    pieces = chain([first[sum(len(line) + 1 for line in head[: dialect.skip]) :]], pieces)
    if marker := takes.marker(plan, options):
        pieces = map(partial(re.compile(rb"(?m)^ *%b.*" % re.escape(marker)).sub, b""), pieces)
    if options.skip_rows:
        dialect = replace(dialect, skip=dialect.skip + options.skip_rows)
    roles = tuple(column.role for column in plan)
    return dialect, _blocks(name, pieces, dialect, roles, notes, budget)


def _after(lines: int, name: str, pieces: Iterator[bytes]) -> bytes:
    """What is left of the piece in which the first `lines` end."""
    left = lines
    for piece in pieces:
        if (count := piece.count(b"\n")) > left or (count == left and not piece.endswith(b"\n")):
            return piece.split(b"\n", left)[-1]
        left -= count
    raise DataError(f"{name} has nothing after its first {lines:,} lines (option skip_rows)")


def _cleaner(head: Sequence[bytes]) -> tuple[Callable[[bytes], bytes] | None, list[str]]:
    """What takes off the marks that some programs put in each row, and any names among them."""
    middle = [line.strip() for line in head[len(head) // 2 :][:8] if line.strip()]
    row = middle[0] if middle else b""
    if _SERIAL_STAMP.match(row):
        return partial(_SERIAL_STAMP.sub, b""), []
    if row.count(b";") == 1 and row.endswith(b";") and row.count(b",") > 1:
        return partial(re.compile(rb";[ \t]*\r?\n?").sub, b"\n"), []
    if not (row[:1].isalpha() and _keys_in(row)):
        return None, []
    # Sensors may each print a line of their own.
    kinds = [keys for keys, count in Counter(map(_keys_in, middle)).items() if keys and count > 1]
    kinds.sort(key=[_keys_in(line.strip()) for line in head].index)
    titles = list(dict.fromkeys(chain(*kinds)))
    if len(titles) < 2:
        return None, []
    return partial(_without_keys, kinds, titles), [title.decode() for title in titles]


def _keys_in(line: bytes) -> tuple[bytes, ...]:
    """Empty unless the line is nothing but keyed values."""
    return tuple(_KEYED_VALUE.findall(line)) if _KEYED_LINE.fullmatch(line) else ()


def _without_keys(
    kinds: Sequence[tuple[bytes, ...]], titles: Sequence[bytes], piece: bytes
) -> bytes:
    """Each line of one of the `kinds` becomes a row, with an empty cell for each key it lacks."""
    for keys in kinds:
        keyed = b"".join(rb"%b *+[:=] *+([^\s,;]++)[,;\t ]*+" % re.escape(key) for key in keys)
        groups = {key: rb"\g<%d>" % n for n, key in reversed(list(enumerate(keys, 1)))}
        row = b",".join(groups.get(title, b"") for title in titles)
        piece = re.sub(rb"(?m)^ *+%b\r?$" % keyed, row, piece)
    return piece


def _hint(fields: int, names: int) -> str:
    if fields > names:
        return ". Name them all (option columns), or skip a preamble (option skip_rows)"
    return ". If it starts a take, give its text (option split)" if fields == 1 else ""


def _pieces(name: str, file: IO[bytes]) -> Iterator[bytes]:
    """The file in pieces that end with a row."""
    rest = b""
    while piece := file.read(BLOCK_BYTES):
        last = len(piece) < BLOCK_BYTES
        piece = rest + (piece if b"\n" in piece else piece.replace(b"\r", b"\n"))
        end = len(piece) if last else piece.rfind(b"\n") + 1
        if not last and _has_open_quote(piece, end):
            end = piece.rfind(b"\n", 0, piece.rfind(b'"', 0, end)) + 1 or end
        if not end:
            raise DataError(f"{name} has a line of more than {BLOCK_BYTES >> 20} MB")
        yield piece[:end]
        rest = piece[end:]
    if rest:
        yield rest


def _has_open_quote(piece: bytes, end: int | None = None) -> bool:
    return b'"' in piece and piece.count(b'"', 0, end) % 2 == 1


def _blocks(
    name: str,
    pieces: Iterator[bytes],
    dialect: Dialect,
    roles: tuple[Role, ...],
    notes: list[str],
    budget: Budget,
) -> Iterator[RowBlock]:
    width = max(len(dialect.titles), len(dialect.sample))
    numeric = tuple(bool(_NUMBER.fullmatch(cell)) for cell in dialect.sample)
    schema = _schema(roles, numeric, width)
    line = dialect.skip + 1
    for piece in pieces:
        if budget.upload:  # before parsing, which pads short rows to the full width
            budget.spend(name, max(piece.count(b"\n"), piece.count(b"\r")), width)
        if dialect.separator == " ":
            piece = re.sub(rb"(?m)^ | (?=\r?$)", b"", re.sub(rb"[ \t]+", b" ", piece))
        frame = _at_once(piece, dialect, schema) if _fits(dialect.sample, dialect) else None
        if frame is None:
            frame, lines = _row_by_row(name, piece, dialect, roles, line, notes)
            line += piece.count(b"\n")
        else:
            lines = np.arange(line, line + frame.height)
            line += frame.height
        if frame.height:
            yield RowBlock(name, frame, lines, dialect.decimal_comma)


@lru_cache(maxsize=64)
def _schema(roles: tuple[Role, ...], numeric: tuple[bool, ...], width: int) -> pl.Schema:
    types = {"channel": pl.Float32, "clock": pl.Float64, "counter": pl.Float64}
    chosen = [
        types.get(role, pl.String) if number else pl.String
        for role, number in zip(roles, numeric, strict=False)
    ]
    chosen += [pl.String] * (width - len(chosen))
    return pl.Schema({f"column_{n}": dtype() for n, dtype in enumerate(chosen)})


def _at_once(piece: bytes, dialect: Dialect, schema: pl.Schema) -> pl.DataFrame | None:
    if _has_open_quote(piece):
        return None
    read = partial(
        pl.read_csv,
        piece,
        has_header=False,
        schema=schema,
        separator=dialect.separator,
        decimal_comma=dialect.decimal_comma,
    )
    nulls = [null for null in _NULLS if null[-2].encode() in piece and null.encode() in piece]
    try:
        frame = read(null_values=nulls or None)
        # In a column of names, NA may be one of them.
        if nulls and (text := [n for n, s in enumerate(frame) if s.dtype == pl.String]):
            frame = frame.with_columns(read(columns=text).get_columns())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    if frame.to_series(-1).has_nulls():
        # An empty last cell, a short row or an empty one: the separators tell which.
        separators = np.count_nonzero(np.frombuffer(piece, np.uint8) == ord(dialect.separator))
        if separators != frame.height * (frame.width - 1):
            return None
        if (
            frame.to_series(0).has_nulls()
            and frame.select(pl.all_horizontal(pl.all().is_null()).any()).item()
        ):
            return None
    return frame


def _fits(cells: Sequence[str], dialect: Dialect) -> bool:
    """Whether a row has a cell for each name, give or take separators at the end."""
    named = len(dialect.titles)
    return not any(cells[named:]) and not any(dialect.titles[len(cells) :])


def _row_by_row(
    name: str,
    piece: bytes,
    dialect: Dialect,
    roles: Sequence[Role],
    first_line: int,
    notes: list[str],
) -> tuple[pl.DataFrame, Ints]:
    width = max(len(dialect.titles), len(dialect.sample))
    text = re.sub("\r+\n", "\n", decode(name, piece, first_line))
    reader = csv.reader(
        io.StringIO(text, newline=None),
        delimiter=dialect.separator,
        skipinitialspace=True,
        strict=_has_open_quote(piece),
    )
    unfinished = 0 if text.endswith("\n") else text.count("\n") + 1
    # People leave off the empty label at the end of a row; a missing number may be any of them.
    needed = 1 + max((n for n, role in enumerate(roles) if role in ("channel", "clock")), default=0)
    rows: list[list[str]] = []
    lines, first_title, line = [], dialect.titles[0], first_line - 1
    try:
        for cells in reader:
            line = first_line + reader.line_num - 1
            content = "".join(cells).strip(" \t`\0\x1a")
            if not content or (len(content) > 1 and not content.strip("-=")):
                continue
            if cells[0].startswith("# ") or (cells[0].startswith("#") and len(cells) < needed):
                continue
            if cells[0].strip() == first_title and tuple(map(str.strip, cells)) == dialect.titles:
                continue
            if len(cells) < needed and reader.line_num == unfinished and rows:
                notes.append(f"line {line}, the last, was cut short and is left out")
            elif len(cells) < needed or "".join(cells[len(roles) :]).strip():
                raise DataError(
                    f"{name}, line {line}: the row has {len(cells)} fields, "
                    f"but the header has {len(roles)} names{_hint(len(cells), len(roles))}"
                )
            else:
                rows.append(cells[:width] + [""] * (width - len(cells)))
                lines.append(line)
    except csv.Error as error:
        raise DataError(f"{name}, line {line + 1}: a quote is not closed ({error})") from error
    by_column = zip(*rows, strict=True)
    series = [pl.Series(f"column_{n}", cells, pl.String) for n, cells in enumerate(by_column)]
    return pl.DataFrame(series), np.array(lines, np.int64)
