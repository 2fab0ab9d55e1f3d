"""The cells of a table as people type them: numbers, missing values and names."""

import re
import unicodedata
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from motionwire.arrays import Floats, Ints
from motionwire.errors import DataError
from motionwire.formats.tables.vocabulary import MISSING

FORMULA = ("=", "+", "-", "@", "\t", "\r")
"""A spreadsheet runs a cell that starts with one of these."""
NOT_AVAILABLE = ("NA", "N/A", "n/a")
"""What R and people write for no name, and what may be a name too."""
_NOT_A_NUMBER = ("nan", "NaN", "#N/A", "<NA>")
_FEW_ROWS = 1000
"""Below this, a call into polars costs more than the work that it saves."""
_NUMBERISH = r"(?i)^[(+\-−]?(inf|[.,]?\d[\d.,]*(e[+\-−]?\d+)?[)\-]?(\s[^\s:]+)?$)"
# Thousands are marked beyond doubt only beside a decimal mark of the other kind, or by a space.
_THOUSANDS = r"^[-+]?\d{1,3}((,\d{3})+\.\d+|(\.\d{3})+,\d+|(\s\d{3})+([.,]\d+)?)$"


@dataclass(frozen=True)
class RowBlock:
    """Some rows of a table. Columns may be numbers, dates or text that is yet to be parsed."""

    name: str
    frame: pl.DataFrame
    lines: Ints
    """The line of the file that each row came from."""
    decimal_comma: bool = False

    @staticmethod
    def joined(blocks: Sequence["RowBlock"]) -> "RowBlock":
        if len(blocks) == 1:
            return blocks[0]
        # A block that was split row by row is all text; the others keep their numbers.
        numeric = {n for b in blocks for n, s in enumerate(b.series) if s.dtype.is_numeric()}
        frames = [
            block.frame.with_columns(
                pl.Series(series.name, block.numbers(n, f"number {n + 1}"))
                for n, series in enumerate(block.series)
                if n in numeric and series.dtype == pl.String
            )
            for block in blocks
        ]
        lines = np.concatenate([block.lines for block in blocks])
        return replace(blocks[0], frame=pl.concat(frames, how="vertical_relaxed"), lines=lines)

    @cached_property
    def series(self) -> list[pl.Series]:
        return self.frame.get_columns()

    def rows(self, chosen: Ints) -> "RowBlock":
        return RowBlock(self.name, self.frame[chosen], self.lines[chosen], self.decimal_comma)

    def place(self, row: int) -> str:
        return f"{self.name}, line {self.lines[row]}"

    def holds_numbers(self, column: int) -> bool:
        """Whether most of what the column holds is numbers."""
        series = self.series[column]
        if series.dtype != pl.String:
            return series.dtype.is_numeric() or series.dtype in (pl.Boolean, pl.Null)
        # Cells such as "(1.5)" or "12 g" are numbers gone wrong, which deserve an error.
        text = series.str.strip_chars()
        text = text.filter(~text.str.to_lowercase().is_in(MISSING))
        numeric = text.str.contains(_NUMBERISH)
        return 2 * numeric.sum() >= len(text)

    def numbers(self, column: int, title: str) -> Floats:
        """The column as floats, with NaN for what is missing."""
        series = self.series[column]
        if series.dtype != pl.String:
            return (series if series.dtype.is_float() else series.cast(pl.Float64)).to_numpy()
        text = series.str.strip_chars().str.replace_all("−", "-", literal=True)
        plain = text.str.replace(",", ".", literal=True) if self.decimal_comma else text
        values = plain.cast(pl.Float64, strict=False)
        if values.has_nulls() and (grouped := text.str.contains(_THOUSANDS)).any():
            digits = text.str.replace(r"[.,](\d+)$", "_$1").str.replace_all(r"[.,\s]", "")
            ungrouped = digits.str.replace("_", ".").cast(pl.Float64, strict=False)
            values = ungrouped.zip_with(grouped, values)
        wrong = values.is_null() & ~text.str.to_lowercase().is_in(MISSING)
        if wrong.any():
            row = int(wrong.arg_true()[0])
            raise DataError(
                f"{self.place(row)}: {series[row][:40]!r} in the column {title} is not a number"
            )
        return values.to_numpy()

    def changes(self, column: int) -> Ints:
        """The first row, and each whose cell differs from the one above."""
        series = self.series[column]
        if len(series) < _FEW_ROWS:
            cells = np.array(series.to_list(), object)
            differs = cells[1:] != cells[:-1]
        else:
            differs = series.slice(1).ne_missing(series.slice(0, len(series) - 1)).to_numpy()
        return np.concatenate([[0], np.flatnonzero(differs) + 1])

    def runs(self, column: int, notes: list[str] | None = None) -> tuple[Ints, list[str]]:
        """Where each run of one name starts, and the names. A missing name is empty.

        `NA` is a name where other cells are empty. Otherwise it is missing, and `notes` says so.
        """
        series, starts = self.series[column], self.changes(column)
        few = len(starts) < _FEW_ROWS
        cells = [series.item(row) for row in starts.tolist()] if few else series[starts].to_list()
        found = list(map(name_in, cells))
        if notes is not None and "" not in found and not set(found).isdisjoint(NOT_AVAILABLE):
            missing = [str(cell).strip() in NOT_AVAILABLE for cell in cells]
            found = ["" if gone else name for name, gone in zip(found, missing, strict=True)]
            if any(missing):
                notes.append("NA is read as no label or subject; where it is a name, write 'NA")
        new = [i for i, name in enumerate(found) if i == 0 or name != found[i - 1]]
        return starts[new], [found[i] for i in new]


@lru_cache(maxsize=4096, typed=True)
def name_in(cell: Hashable) -> str:
    """A label or subject, without what spreadsheets and data frames do to it."""
    text = "" if cell is None else unicodedata.normalize("NFC", str(cell)).strip().strip("\0")
    if text in _NOT_A_NUMBER:
        return ""
    if text.startswith("'") and as_name(text[1:]) == text:
        return text[1:]
    return text[:-2] if re.fullmatch(r"-?\d+\.0", text) else text


def as_name(name: str) -> str:
    """The cell for a label or subject: marked as text, if it could be run or taken for missing."""
    marked = name.startswith(FORMULA) or name in (*NOT_AVAILABLE, *_NOT_A_NUMBER)
    return f"'{name}" if marked else name


def meaning(name: str) -> str:
    """The same for `Walk`, `WALK` and `walk.`."""
    # A lone letter keeps its case: in handwriting, a and A are different gestures.
    plain = unicodedata.normalize("NFKC", name)
    return re.sub(r"[^\W\d_]{2,}\.?", lambda word: word[0].casefold().rstrip("."), plain)
