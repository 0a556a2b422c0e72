"""The reader of every text table. Its columns remember file and line, so that messages can name them."""

import csv
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eor_gp.base.arrays import Array, Mask
from eor_gp.base.errors import InputError
from eor_gp.datasets.text import Source, read_text

from .cells import is_blank, parse_number, parse_quoted, title_key, title_unit
from .layout import Row, lay_out

MAX_LINES = 500_000
MAX_LINE_LENGTH = 20_000

REDSHIFT = r"(mean|median)?(z|redshifts?)(z|mean|med|median|eff|mid|bin|obs|spec|phot)?"


@dataclass(frozen=True)
class Column:
    """One column's cells. `unit` multiplies its numbers: 0.01 under the title `Q [%]`."""

    path: str
    title: str
    key: str
    cells: Sequence[str]
    lines: Sequence[int]
    unit: float = 1.0

    def error(self, row: int, why: str) -> InputError:
        return InputError(
            f"{self.path}, line {self.lines[row]}: {self.title} = {self.cells[row][:60]!r} {why}"
        )

    def refuse(self, wrong: Mask | Sequence[bool], why: str) -> None:
        """Raise for the first row that is `wrong`; `why` continues the sentence "title = value ..."."""
        if np.any(wrong):
            raise self.error(int(np.argmax(wrong)), why)

    def numbers(self, *, optional: bool = False) -> Array:
        """Finite numbers. Empty cells are refused, or are NaN if `optional`."""
        values = np.array([parse_number(cell, self.unit) for cell in self.cells], dtype=float)
        self._check(values, optional)
        return values

    def between(self, low: float, high: float, advice: str = "") -> Array:
        values = self.numbers()
        self.refuse((values < low) | (values > high), f"is outside {low:g} to {high:g}. {advice}".strip())
        return values

    def quoted(self) -> Array:
        """Four rows (value, err_lo, err_hi, bound) from cells such as `0.5`, `0.5+-0.1` or `<0.3`."""
        parts = np.array(
            [parse_quoted(cell, self.unit) or [math.nan] * 4 for cell in self.cells], dtype=float
        ).T
        self._check(parts[0], optional=False)
        return parts

    def _check(self, values: Array, optional: bool) -> None:
        for row in np.flatnonzero(np.isnan(values)).tolist():
            if title_key(self.cells[row], self.key) == self.key and self.key:
                raise self.error(row, "repeats the header. Are several tables stacked? Keep one in a file.")
            if not (optional and is_blank(self.cells[row])):
                raise self.error(row, "is not a finite number." if self.cells[row] else "is empty.")
        text = "\n".join(self.cells)
        if "," in text and "." in text:
            grouped = [bool(re.fullmatch(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}", cell)) for cell in self.cells]
            self.refuse(grouped, "is ambiguous beside decimal points. Write it without the comma.")


@dataclass(frozen=True)
class Table:
    """Rows of text cells. Columns are found by patterns that match their titles once squeezed."""

    path: str
    header: Row | None
    keys: Sequence[str]
    rows: Sequence[Row]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return len(self.keys)

    def column(self, index: int) -> Column:
        title = (self.header and self.header.cells[index]) or f"column {index + 1}"
        cells, lines = [row.cells[index] for row in self.rows], [row.line for row in self.rows]
        return Column(self.path, title, self.keys[index], cells, lines, title_unit(title) or 1.0)

    def find(self, pattern: str) -> Column | None:
        found = [self.column(index) for index, key in enumerate(self.keys) if re.fullmatch(pattern, key)]
        if len(found) > 1:
            raise self.error(
                f"the columns {found[0].title!r} and {found[1].title!r} name the same thing. Keep one."
            )
        return found[0] if found else None

    def need(self, pattern: str, wanted: str) -> Column:
        """The column that matches. `wanted` describes it, with a title that would do."""
        if column := self.find(pattern):
            return column
        if not self.header:
            raise self.error(
                f"no header names the {self.width} column(s). Add one above this line, with {wanted}."
            )
        raise self.error(f"no column for {wanted}. The titles are: {', '.join(self.header.cells)[:300]}.")

    def texts(self, pattern: str, default: str = "") -> list[str]:
        """A column of text that may be absent, with `default` in empty cells."""
        column = self.find(pattern)
        return [
            default if is_blank(cell) else cell for cell in (column.cells if column else [""] * len(self))
        ]

    def select(self, keep: Mask | Sequence[bool]) -> "Table":
        return replace(self, rows=[row for row, kept in zip(self.rows, keep, strict=True) if kept])

    def error(self, why: str) -> InputError:
        return InputError(f"{self.path}, line {(self.header or self.rows[0]).line}: {why}")


def read_table(path: Source, known: Sequence[str], *, max_rows: int = MAX_LINES) -> Table:
    """Read a text table. Its header is found by `known`, the patterns of the titles to expect."""
    text, pattern = read_text(path), "|".join(known)
    if text.count("\n") > min(MAX_LINES, 10 * max_rows):
        raise InputError(f"{path}: more than the limit of {max_rows:,} rows.")
    for line, content in enumerate(text.split("\n"), 1):
        if len(content) > MAX_LINE_LENGTH:
            raise InputError(
                f"{path}, line {line}: over {MAX_LINE_LENGTH:,} characters. A table has one row a line."
            )
    try:
        header, rows = lay_out(text, pattern, str(path))
    except csv.Error as error:
        raise InputError(f"{path}: not a table ({error}).") from error
    if len(rows) > max_rows:
        raise InputError(f"{path}: more than the limit of {max_rows:,} rows.")
    titles = header.cells if header else [""] * len(rows[0].cells)
    return Table(str(path), header, [title_key(title, pattern) for title in titles], rows)
