"""Columns of text cells under parsed titles. They know their file and lines, so that messages name them."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eor_gp.base.arrays import Array, Mask
from eor_gp.base.errors import InputError

from .cells import is_blank, parse_number, parse_position, parse_quoted
from .grid import Grid, Line, Origin
from .quantities import Quantity, Vocabulary
from .stored import Record, unquoted_label
from .titles import Title, parse_title
from .units import UnitError, conversion

PERCENT = 0.01


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a table.

    Attributes:
        origin: The file.
        index: The column's place in the file, from 0.
        title: What its title says.
        cells: The text of each row.
        lines: The line of each row.
        scale: What takes its numbers to their quantity's unit: 0.01 under the title `Q [%]`.
    """

    origin: Origin
    index: int
    title: Title
    cells: Sequence[str]
    lines: Sequence[int]
    scale: float = 1.0

    @property
    def label(self) -> str:
        """What messages call the column."""
        return self.title.text or f"column {self.index + 1}"

    def error(self, row: int, why: str) -> InputError:
        """The error in a row. `why` continues the sentence "title = value ..."."""
        return self.origin.error(self.lines[row], f"{self.label} = {self.cells[row][:60]!r} {why}")

    def refuse(self, wrong: Mask | Sequence[bool], why: str) -> None:
        """Raise `error` for the first row that is `wrong`, if any is."""
        if np.any(wrong):
            raise self.error(int(np.argmax(wrong)), why)

    def numbers(self, *, optional: bool = False) -> Array:
        """The finite numbers, times `scale`. Empty cells are refused, or are NaN if `optional`."""
        values = self._plain_numbers()
        if values is None:
            values = np.array([parse_number(cell, self.scale) for cell in self.cells], dtype=float)
            self._require_read(values, optional=optional)
        return values

    def between(self, low: float, high: float, advice: str = "") -> Array:
        """The numbers, which must all lie from `low` to `high`. `advice` ends the message if one does not."""
        return self.require_between(self.numbers(), low, high, advice)

    def require_between(self, values: Array, low: float, high: float, advice: str = "") -> Array:
        """Refuse the first of `values`, which were read from this column, that is outside `low` to `high`."""
        self.refuse((values < low) | (values > high), f"is outside {low:g} to {high:g}. {advice}".strip())
        return values

    def positions(self) -> tuple[Array, list[str]]:
        """Places on an axis, from cells such as `7`, `~7` or `6.5-7.5`, and a note if any is no plain number."""
        values = self._plain_numbers()
        if values is not None:
            return values, []
        values = np.array([parse_position(cell) for cell in self.cells], dtype=float) * self.scale
        self._require_read(values, optional=False)
        inexact = [row for row, cell in enumerate(self.cells) if parse_number(cell) is None]
        if not inexact:
            return values, []
        example = f"{self.cells[inexact[0]]!r} is {values[inexact[0]]:g}"
        return values, [f"{len(inexact)} cell(s) of {self.label} are taken at their centre: {example}."]

    def quoted(self) -> Array:
        """The five parts of `cells.Quoted` for each row, of shape (5, rows)."""
        unread = [math.nan] * 5
        parts = np.array([parse_quoted(cell, self.scale) or unread for cell in self.cells], dtype=float).T
        self._require_read(parts[0], optional=False)
        return parts

    def _plain_numbers(self) -> Array | None:
        """The numbers at once, if every cell is a finite one in Python's notation."""
        try:
            values = np.array(list(map(float, self.cells)))
        except ValueError:
            return None
        with np.errstate(over="ignore"):
            values *= self.scale
        text = "".join(self.cells)
        return values if np.isfinite(values).all() and text.isascii() and "_" not in text else None

    def _require_read(self, values: Array, *, optional: bool) -> None:
        for row in np.flatnonzero(np.isnan(values)).tolist():
            cell = self.cells[row]
            if cell and self.title.text.lower().startswith(cell.lower()) and not is_blank(cell):
                raise self.error(row, "repeats the header. Are several tables stacked? Keep one in a file.")
            if not (optional and is_blank(cell)):
                raise self.error(row, "is not a finite number." if cell else "is empty.")
        text = "\n".join(self.cells)
        if "," in text and "." in text:
            grouped = [bool(re.fullmatch(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}", cell)) for cell in self.cells]
            self.refuse(grouped, "is ambiguous beside decimal points. Write it without the comma.")


@dataclass(frozen=True, eq=False)
class TitledTable:
    """Columns that are found by the quantities that their titles name.

    Attributes:
        origin: The file.
        columns: Every column that has a title or a cell.
        has_header: Whether they have titles.
        header_line: The line that messages about the whole table name, or None.
        prose: The comments, captions and notes.
        notes: What was skipped or rearranged, for the user.
        record: The name and notes of a table that eor-gp wrote, or None.
        vocabulary: The quantities in which the titles were read.
    """

    origin: Origin
    columns: tuple[Column, ...]
    has_header: bool
    header_line: int | None
    prose: tuple[Line, ...]
    notes: tuple[str, ...]
    record: Record | None
    vocabulary: Vocabulary

    @classmethod
    def of(cls, grid: Grid, vocabulary: Vocabulary, record: Record | None = None) -> Self:
        """The table of a grid, with its titles parsed."""
        titles = grid.titles or [""] * len(grid.columns)
        columns = tuple(
            Column(grid.origin, index, parse_title(title, vocabulary), cells, grid.lines)
            for index, (title, cells) in enumerate(zip(titles, grid.columns, strict=True))
            if title or any(cells)
        )
        return cls(
            origin=grid.origin,
            columns=columns,
            has_header=grid.titles is not None,
            header_line=grid.header_line,
            prose=tuple(grid.prose),
            notes=tuple(grid.notes),
            record=record,
            vocabulary=vocabulary,
        )

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    def error(self, why: str) -> InputError:
        """The error in the header, or in the table as a whole."""
        return self.origin.error(self.header_line, why)

    def understood(self, column: Column, quantity: Quantity) -> Column:
        """The column with the `scale` that takes its numbers to the unit of `quantity`.

        Raises:
            InputError: If a part of its title is unknown, or its unit does not convert.
        """
        title = column.title
        if title.unknown:
            raise self.error(f"{column.label!r} cannot be read: {title.unknown!r} is not understood.")
        try:
            scale = conversion(title.unit, quantity.units)
        except UnitError as error:
            raise self.error(f"{column.label!r} cannot be read: {error}.") from None
        return replace(column, scale=scale * PERCENT if title.percent else scale)

    def naming(self, *quantities: Quantity) -> list[Column]:
        """The columns of values whose titles name any of `quantities`, whatever else they say."""
        return [
            column
            for column in self.columns
            if column.title.quantity in quantities and column.title.role == "value"
        ]

    def candidates(self, *quantities: Quantity) -> list[Column]:
        """The columns of any of `quantities` whose titles are wholly understood, each with its `scale`.

        Raises:
            InputError: If there is none, but one is understood in part.
        """
        found = []
        refusals = []
        for column in self.naming(*quantities):
            assert column.title.quantity is not None
            try:
                found.append(self.understood(column, column.title.quantity))
            except InputError as refusal:
                refusals.append(refusal)
        if refusals and not found:
            raise refusals[0]
        return found

    def only(self, columns: Sequence[Column]) -> Column | None:
        """The one of `columns`, or None if there is none. Several are refused."""
        if len(columns) > 1:
            raise self.error(
                f"the columns {columns[0].label!r} and {columns[1].label!r} name the same thing. Keep one."
            )
        return columns[0] if columns else None

    def find(self, *quantities: Quantity) -> Column | None:
        """The one column of `candidates`, or None."""
        return self.only(self.candidates(*quantities))

    def need(self, quantity: Quantity, wanted: str = "") -> Column:
        """The one column of a quantity. If there is none, the message asks for `wanted`, or for its name."""
        column = self.find(quantity)
        if column is None:
            raise self.lacks(wanted or quantity.name)
        return column

    def lacks(self, wanted: str) -> InputError:
        """The error for a missing column. `wanted` describes it, with a title that would do."""
        if not self.has_header and self.header_line is None:
            return self.error(
                f"an array has no titles. Name its columns, as numpy.savez does, with {wanted}."
            )
        if not self.has_header:
            return self.error(f"no header names the {len(self.columns)} column(s). Add one, with {wanted}.")
        titles = ", ".join(column.label for column in self.columns)
        return self.error(f"no column for {wanted}. The titles are: {titles[:300]}.")

    def labelling(self, quantity: Quantity) -> Column | None:
        """The first column that is titled with a quantity and nothing else, or None."""
        titled = (column for column in self.naming(quantity) if not column.title.unknown)
        return next((column for column in titled if not column.title.unit.powers), None)

    def texts(self, quantity: Quantity, default: str = "") -> list[str]:
        """The cells of a column of text, with `default` where a cell is empty or there is no such column."""
        column = self.labelling(quantity)
        cells = column.cells if column else [""] * len(self)
        return [default if is_blank(cell) else unquoted_label(cell) for cell in cells]

    def select(self, keep: Mask | Sequence[bool]) -> Self:
        """Only the rows for which `keep` is true."""
        rows = np.flatnonzero(keep).tolist()
        lines = [self.columns[0].lines[row] for row in rows]
        columns = (
            replace(column, cells=[column.cells[row] for row in rows], lines=lines) for column in self.columns
        )
        return replace(self, columns=tuple(columns))

    def others(self, used: Collection[Column | None]) -> list[Column]:
        """The columns that are not among `used`."""
        indices = {column.index for column in used if column}
        return [column for column in self.columns if column.index not in indices]
