"""A column of values with the errors, limits and confidence levels that the table gives for it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.errors import suggest

from .cells import is_blank, parse_confidence
from .errors import in_quadrature, read_errors
from .markup import plain
from .quantities import CONFIDENCE, SIGMAS, spellings
from .table import Column, TitledTable

KINDS = np.array(["measurement", "lower_limit", "upper_limit"])  # indexed by a bound: 0, 1 or -1
USUAL_CONFIDENCE = 0.68

_SIGNS = {"=": 0, ">": 1, ">=": 1, "<": -1, "<=": -1}
_BOUNDS = (
    _SIGNS
    | dict.fromkeys(spellings("measurement|measured|detection|value|point|data|no|false"), 0)
    | dict.fromkeys(spellings("lower", "|lim|limit|bound") | {"lolim", "ll", "gt"}, 1)
    | dict.fromkeys(spellings("upper", "|lim|limit|bound") | {"uplim", "ul", "lt"}, -1)
)
_MAX_LOGARITHM = 100


class Reading(NamedTuple):
    """Values as a table gives them. Every array has shape (rows,).

    Attributes:
        column: The column of the values, which messages name.
        value: The central value, or the bound of a limit.
        err_lo: The distance to the lower end of its interval, or NaN.
        err_hi: The distance to the upper end, or NaN.
        bound: 1 for a lower limit, -1 for an upper limit, and 0 for a measurement.
        confidence: The probability that the interval or limit holds, or NaN if that is not stated.
        used: Every column that was read.
        notes: What was assumed, for the user.
    """

    column: Column
    value: Array
    err_lo: Array
    err_hi: Array
    bound: Array
    confidence: Array
    used: tuple[Column, ...]
    notes: tuple[str, ...]

    def complement(self) -> "Reading":
        """The same constraints on 1 - value."""
        return self._replace(value=1 - self.value, err_lo=self.err_hi, err_hi=self.err_lo, bound=-self.bound)

    def in_linear(self) -> "Reading":
        """The same intervals in linear units, if the title says that they are in log10."""
        if not self.column.title.logarithm:
            return self
        top = np.abs(self.value) + np.fmax(0, self.err_hi)
        self.column.refuse(top > _MAX_LOGARITHM, "is too large for a logarithm.")
        value = 10**self.value * self.column.scale
        below = value * (1 - 10**-self.err_lo)
        above = value * (10**self.err_hi - 1)
        return self._replace(value=value, err_lo=below, err_hi=above)

    def in_log10(self) -> "Reading":
        """The same intervals in log10, unless the title says that they are so already."""
        column = self.column
        if column.title.logarithm:
            return self._replace(value=self.value + np.log10(column.scale))
        column.refuse(self.value <= 0, "is not positive. If it is a logarithm, start the title with log10.")
        column.refuse(self.err_lo >= self.value, "has a lower error that reaches zero. Give log10 values.")
        is_tiny = np.fmax(self.err_lo, self.err_hi) < 1e-6 * self.value
        column.refuse(is_tiny, "has errors in another unit. If they are in dex, give log10 values too.")
        below = -np.log10(1 - self.err_lo / self.value)
        above = np.log10(1 + self.err_hi / self.value)
        return self._replace(value=np.log10(self.value), err_lo=below, err_hi=above)

    def within(self, low: float, high: float, why: str) -> "Reading":
        """This reading, unless a value is outside `low` to `high`. `why` continues "title = value ..."."""
        self.column.refuse((self.value < low) | (self.value > high), why)
        return self

    def sigmas(self) -> Array:
        """How many sigma on either side of a Gaussian's peak hold each row's confidence."""
        from statistics import NormalDist

        levels = np.nan_to_num(self.confidence, nan=USUAL_CONFIDENCE)
        return np.array([NormalDist().inv_cdf((1 + level) / 2) for level in levels])

    def errors_at_one_sigma(self) -> tuple[Array, Array]:
        """The lower and upper errors, scaled from the stated confidence to 1 sigma."""
        if np.isnan(self.confidence).all():
            return self.err_lo, self.err_hi
        sigmas = self.sigmas()
        sigmas = np.where(np.abs(sigmas - 1) < 0.01, 1.0, sigmas)  # 68% is how 1 sigma is usually written
        return self.err_lo / sigmas, self.err_hi / sigmas


def read_values(table: TitledTable, column: Column) -> Reading:
    """Read a column with whatever its title, its cells and the other columns say of its values.

    A logarithm is returned as it stands: `Reading.in_log10` and `Reading.in_linear` apply its unit.

    Raises:
        InputError: If a cell or title is not understood, or two of them contradict each other.
    """
    cells = replace(column, scale=1.0) if column.title.logarithm else column
    value, own_lo, own_hi, signs, own_confidence = cells.quoted()
    has_own_errors = np.isfinite(np.fmax(own_lo, own_hi))
    errors = read_errors(table, column, value, has_own_errors=bool(has_own_errors.any()))
    if any(other.title.component != "systematic" for other in errors.columns):
        twice = has_own_errors & np.isfinite(np.fmax(errors.below, errors.above))
        column.refuse(twice, "has errors both in its cell and in their own columns. Keep one of the two.")

    kinds = _column_of_kinds(table, column)
    levels = table.find(CONFIDENCE, SIGMAS)
    return Reading(
        column=column,
        value=value,
        err_lo=in_quadrature(own_lo, errors.below),
        err_hi=in_quadrature(own_hi, errors.above),
        bound=_bounds(column, signs, kinds),
        confidence=_confidences(table, [column, *errors.columns], levels, own_confidence),
        used=tuple(filter(None, (column, *errors.columns, kinds, levels))),
        notes=errors.notes,
    )


def _column_of_kinds(table: TitledTable, values: Column) -> Column | None:
    """The column that says which rows are limits: by its title, or by the signs that it puts before values."""
    found = []
    for column in table.columns:
        title = column.title
        if title.role == "kind" and not title.unknown and title.quantity in (None, values.title.quantity):
            if not _names_objects(column):
                found.append(column)
        elif column.index == values.index - 1 and title.quantity is None:
            signs = {plain(cell) for cell in column.cells if not is_blank(cell)}
            if signs and signs <= _SIGNS.keys():
                found.append(column)
    return table.only(found)


def _names_objects(column: Column) -> bool:
    """Whether a column titled `type` holds words such as QSO and GRB, none of which is near a kind of row."""
    near_a_kind = r"(?i)\b(u+p|lo|lim|bound|meas|det|non|cens|max|min|[ul]l\b)|^\W*\w?\W*$"
    return column.title.text.lower() == "type" and not any(
        re.search(near_a_kind, cell) for cell in column.cells
    )


def _bounds(column: Column, signs: Array, kinds: Column | None) -> Array:
    """Which rows are limits, from the `signs` in the cells of `column`, its title, and the column of kinds."""
    if column.title.bound:
        column.refuse(signs == -column.title.bound, "contradicts its title.")
        signs = np.full(len(signs), float(column.title.bound))
    if kinds is None:
        return signs
    stated = np.array([_bound(kinds, row) for row in range(len(signs))])
    is_named = np.array([not is_blank(cell) for cell in kinds.cells])
    kinds.refuse(is_named & (signs != 0) & (stated != signs), f"contradicts the sign in {column.label}.")
    return np.where(signs != 0, signs, stated)


def _bound(kinds: Column, row: int) -> int:
    cell = kinds.cells[row]
    if is_blank(cell):
        return 0
    word = re.sub(r"[\s_.-]", "", plain(cell).lower())
    if word not in _BOUNDS:
        raise kinds.error(row, f"is not a kind of row. {suggest(cell, KINDS.tolist())}")
    return _BOUNDS[word]


def _confidences(
    table: TitledTable, titled: Sequence[Column], levels: Column | None, in_cells: Array
) -> Array:
    """Each row's confidence: from its cell, or else from the column of `levels`, or else from the titles."""
    stating = [column for column in titled if column.title.confidence]
    stated = [column.title.confidence or 0.0 for column in stating]
    if stated and max(stated) - min(stated) > 0.005:
        raise table.error(f"{' and '.join(repr(column.label) for column in stating)} differ in confidence.")
    confidence = np.full(len(table), stated[0] if stated else np.nan)
    if levels:
        suffix = "sigma" if levels.title.quantity is SIGMAS else ""
        cells = [cell.removesuffix(".0") + suffix for cell in levels.cells]
        given = np.array([parse_confidence(cell) for cell in cells], dtype=float)
        unclear = np.isnan(given) & [not is_blank(cell) for cell in levels.cells]
        levels.refuse(unclear, "is not a confidence. Write it as 0.95, 95% or 2sigma, or n_sigma as 1 to 5.")
        levels.refuse(np.abs(given - in_cells) > 0.005, f"contradicts the level in {titled[0].label}.")
        confidence = np.where(np.isnan(given), confidence, given)
    return np.where(np.isnan(in_cells), confidence, in_cells)
