"""What tables of plain numbers, such as spectra, share: one Gaussian error a value, and notes."""

from collections.abc import Sequence

import numpy as np

from eor_gp.base.arrays import Array

from .tables.errors import read_errors
from .tables.prose import refuse_other_level
from .tables.table import Column, TitledTable
from .tables.unread import unread_columns


def one_sigma_errors(table: TitledTable, column: Column, values: Array) -> tuple[Array, tuple[Column, ...]]:
    """Read the symmetric errors of a column.

    Args:
        table: The table.
        column: The column of values.
        values: Its numbers.

    Returns:
        The errors, NaN where there is none, and the columns that gave them.

    Raises:
        InputError: If they differ between the sides, or are at another confidence than 1 sigma.
    """
    errors = read_errors(table, column, values)
    for other in errors.columns:
        is_one_sigma = np.isclose(other.title.confidence or 0.68, 0.68, atol=0.01)
        if other.title.side or not is_one_sigma:
            raise table.error(
                f"{other.label!r} cannot be used. This table takes one error a value, at 1 sigma."
            )
    if errors.columns:
        refuse_other_level(table, "Give the errors at 1 sigma.")
    return errors.below, errors.columns


def table_notes(
    table: TitledTable, used: Sequence[Column | None], *, needs_errors: bool = True
) -> tuple[str, ...]:
    """The notes that a table was written with, and those on what was not read. See `unread_columns`."""
    stored = table.record.notes if table.record else ()
    return (*stored, *unread_columns(table, used, needs_errors=needs_errors))
