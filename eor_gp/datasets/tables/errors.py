"""Which columns hold the errors of a column of values, and what they add up to."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eor_gp.base.arrays import Array

from .cells import is_numeric
from .table import PERCENT, Column, TitledTable
from .titles import Title

_SMALLEST_USUAL_ERROR = 0.01  # relative to the value. Less suggests that the errors are in another unit


class Errors(NamedTuple):
    """The errors that columns give, in the unit of the values.

    Attributes:
        below: The distance to the lower end of each interval, or NaN.
        above: The distance to the upper end, or NaN.
        columns: Where they were read.
        notes: What was assumed, for the user.
    """

    below: Array
    above: Array
    columns: tuple[Column, ...]
    notes: tuple[str, ...]


def owner_of(table: TitledTable, errors: Column) -> Column | None:
    """The column whose errors these are: the one that they name, or else the nearest numbers on their left."""
    title = errors.title
    values = [column for column in table.columns if column.title.role == "value"]
    if title.quantity or title.unknown:
        named = (column for column in values if _subject(column.title) == _subject(title))
        return next((column for column in named if title.weighting in (None, column.title.weighting)), None)
    for column in reversed(values):
        quantity = column.title.quantity
        is_label = quantity.is_label if quantity else not column.title.text
        if column.index < errors.index and not is_label and any(map(is_numeric, column.cells[:50])):
            return column
    return None


def _subject(title: Title) -> tuple[object, list[str]]:
    """What a title is about. Of one that is not understood, that is its first word."""
    return title.quantity, re.findall(r"[^\W_]+", title.unknown.lower())[:1]


def error_columns(
    table: TitledTable, values: Column, *, has_own_errors: bool
) -> tuple[list[Column], list[str]]:
    """Find the columns that hold the errors of `values`.

    Args:
        table: The table.
        values: One of its columns.
        has_own_errors: Whether the cells of `values` give errors themselves.

    Returns:
        The columns, and a note if their place left room for doubt.

    Raises:
        InputError: If the only errors stand after an axis and before the values, and so may be the axis's.
    """
    own = []
    after_axis = []
    for column in table.columns:
        title = column.title
        if title.role != "error" or title.quantity not in (None, values.title.quantity):
            continue
        owner = owner_of(table, column)
        if owner is None:
            is_first = not title.unknown and len(_measured_columns(table)) == 1
            if title.quantity or is_first or column.index == values.index + 1:
                own.append(column)
        elif owner.index == values.index or (title.quantity and not title.unknown and not title.weighting):
            own.append(column)
        elif not title.quantity and owner.title.quantity and owner.title.quantity.is_axis:
            after_axis.append((column, owner))
    if own or has_own_errors or not after_axis or len(_measured_columns(table)) > 1:
        return own, []
    column, axis = after_axis[0]
    if column.index < values.index:
        raise table.error(
            f"{column.label!r} stands after {axis.label!r}, and may be its error or that of {values.label!r}. "
            "Name the quantity in its title, or move it."
        )
    return [column for column, _ in after_axis], [
        f"{column.label!r} is taken as the error of {values.label!r}."
    ]


def _measured_columns(table: TitledTable) -> list[Column]:
    return [column for column in table.columns if column.title.measured_quantity]


def read_errors(table: TitledTable, column: Column, values: Array, *, has_own_errors: bool = False) -> Errors:
    """Read the errors of a column. Statistical and systematic ones are added in quadrature.

    Args:
        table: The table.
        column: The column of values.
        values: Its numbers, on which relative errors act.
        has_own_errors: Whether its cells give errors themselves.

    Raises:
        InputError: If a title is not understood, two columns say the same, or an error is negative.
    """
    columns, notes = error_columns(table, column, has_own_errors=has_own_errors)
    if len(columns) == 1 and columns[0].title.text.startswith("E_"):  # the upper error only beside an e_
        columns = [replace(columns[0], title=columns[0].title._replace(side=None))]
    components = {errors.title.component for errors in columns}
    if "total" in components:
        summed = [errors for errors in columns if errors.title.component in ("total", None)]
        groups = [summed]
    else:
        groups = [[errors for errors in columns if errors.title.component == name] for name in components]
        if {None, "statistical", "systematic"} <= components:
            raise table.error(
                "one column of errors may be the total of the others. If so, title it err_total."
            )

    below = np.full(len(table), np.nan)
    above = np.full(len(table), np.nan)
    for group in sorted(groups, key=lambda group: group[0].index):
        lower, upper, both = (
            _sizes(table, [errors for errors in group if errors.title.side == side], column, values)
            for side in ("lower", "upper", None)
        )
        below = in_quadrature(below, np.where(np.isnan(lower), both, lower))
        above = in_quadrature(above, np.where(np.isnan(upper), both, upper))
    if len(groups) > 1:
        notes.append(f"{', '.join(repr(errors.label) for errors in columns)} are added in quadrature.")
    return Errors(below, above, tuple(columns), tuple(notes))


def in_quadrature(first: Array, second: Array) -> Array:
    """The total of two errors, either of which may be absent (NaN)."""
    total = np.hypot(first, second)
    return np.where(np.isnan(total), np.fmax(first, second), total)


def _sizes(table: TitledTable, columns: Sequence[Column], owner: Column, values: Array) -> Array:
    """The errors in the one of `columns`, in the unit of `values`, or NaN."""
    assert owner.title.quantity is not None
    errors = table.only([table.understood(column, owner.title.quantity) for column in columns])
    if errors is None:
        return np.full(len(table), np.nan)
    cells = [
        cell.removeprefix("\u00b1").removeprefix("+/-").removeprefix("+-").strip() for cell in errors.cells
    ]
    scale = _scale(table, errors, owner)
    sizes = replace(errors, cells=cells, scale=scale).numbers(optional=True)
    if errors.title.side == "lower" and not np.any(sizes > 0):  # written with their sign
        sizes = np.abs(sizes)
    errors.refuse(sizes < 0, "is negative. An error is a distance from the value.")
    if errors.title.relative:
        return sizes * np.abs(values)

    inherits_factor = scale != errors.scale and "confidence" in owner.title.quantity.takes
    if inherits_factor and np.any(sizes > 0):
        room = np.minimum(values, 1 - values) if owner.title.percent else np.abs(values)
        if np.mean((sizes < _SMALLEST_USUAL_ERROR * room)[sizes > 0]) > 0.5:
            raise table.error(
                f"{errors.label!r} is under 1% of {owner.label!r} if it has the same unit. State its own."
            )
    return sizes


def _scale(table: TitledTable, errors: Column, owner: Column) -> float:
    """What takes the numbers of `errors` to the unit of the values. Without a unit, they have the values'."""
    title = errors.title
    if title.logarithm and not owner.title.logarithm:
        raise table.error(
            f"{errors.label!r} is in dex and {owner.label!r} is linear. Use one scale for both."
        )
    in_percent = title.percent or any("%" in cell for cell in errors.cells)
    if owner.title.logarithm:
        has_other_unit = errors.scale != 1 and errors.scale != owner.scale
        if title.relative or in_percent or has_other_unit:
            raise table.error(
                f"{owner.label!r} is a logarithm and {errors.label!r} is not. Give errors in dex."
            )
        return 1.0
    if title.relative:
        return errors.scale
    if in_percent and not (owner.title.percent or any("%" in cell for cell in owner.cells)):
        raise table.error(
            f"{errors.label!r} is in percent and {owner.label!r} is not. Use one unit for both, "
            "or title it 'relative error [%]'."
        )
    if title.percent:
        return PERCENT
    if title.unit.powers:
        return errors.scale
    if title.unit.factor != 1:  # the values' unit, with a factor of its own
        return (
            owner.scale
            / owner.title.unit.factor
            * title.unit.factor
            / (PERCENT if owner.title.percent else 1)
        )
    return owner.scale
