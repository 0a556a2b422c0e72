"""Tables of the parameters of Schechter functions and double power laws."""

import re
from typing import NamedTuple

import numpy as np

from eor_gp.base.arrays import Array, Mask
from eor_gp.datasets.tables.cells import is_blank
from eor_gp.datasets.tables.quantities import Quantity
from eor_gp.datasets.tables.table import Column, TitledTable
from eor_gp.datasets.tables.values import Reading, read_values

from .luminosity_function import LuminosityFunction, split_normal_draws
from .quantities import ALPHA, BETA, FORM, M_STAR, PHI_STAR

_IS_DOUBLE = {"schechter": False, "dpl": True, "doublepowerlaw": True}
_BLUEST_CONTINUUM = -2.8  # a beta above this may be the slope of the UV continuum
_MAX_ERROR = 5.0  # of any parameter


class FittedFunctions(NamedTuple):
    """The luminosity functions of a table, one for each row.

    The arrays have shape (rows, 4), for log10 phi_star, M_star, alpha and beta.

    Attributes:
        values: The parameters. beta is NaN for a Schechter function.
        err_lo: Their lower errors at 1 sigma, 0 for one that is fixed.
        err_hi: Their upper errors, likewise.
        readings: What was read of the parameters that every row has.
        used: The other columns that were read.
    """

    values: Array
    err_lo: Array
    err_hi: Array
    readings: tuple[Reading, ...]
    used: tuple[Column | None, ...]

    def best(self) -> list[LuminosityFunction]:
        """Each row's function."""
        return [LuminosityFunction(*row[np.isfinite(row)]) for row in self.values]

    def scattered(self) -> list[LuminosityFunction]:
        """For each row, draws of its function with the parameters scattered independently by their errors.

        Raises:
            InputError: If a row has no errors, or absurd ones.
        """
        largest = np.maximum(self.err_lo, self.err_hi).max(axis=1)
        has_errors = self.err_lo.any(axis=1) & self.err_hi.any(axis=1)
        self.readings[-1].column.refuse(
            ~has_errors | (largest > _MAX_ERROR),
            "is in a row without usable errors. Give those of the parameters (phi_star_err, M_star_err, "
            "alpha_err), or that of the density at M=-17 in dex (rho_err).",
        )
        functions = []
        for values, below, above in zip(self.values, self.err_lo, self.err_hi, strict=True):
            given = np.isfinite(values)
            functions.append(
                LuminosityFunction(*split_normal_draws(values[given], below[given], above[given]))
            )
        return functions


def read_fits(table: TitledTable) -> FittedFunctions:
    """Read a table of phi_star, M_star, alpha and, for a double power law, beta.

    Raises:
        InputError: If a parameter is missing, implausible, a limit, or has an error on one side only.
    """
    not_a_density = (
        "is not a density per Mpc^3. State a factor in the title, as in phi_star [1e-3], or title it "
        "log10_phi_star."
    )
    readings = (
        _parameter(table, PHI_STAR).in_log10().within(-12, -1, not_a_density),
        _parameter(table, M_STAR).within(-25, -15, "is outside -25 to -15."),
        _parameter(table, ALPHA).within(-4, 0, "is outside -4 to 0."),
    )
    parts = np.full((3, len(table), 4), np.nan)  # values, lower errors and upper errors
    for index, reading in enumerate(readings):
        parts[:, :, index] = reading.value, *reading.errors_at_one_sigma()

    beta = table.find(BETA)
    forms = table.find(FORM)
    is_double = _double_power_laws(table, beta, forms)
    used = [beta, forms]
    if is_double.any():
        slope = _parameter(table.select(is_double), BETA).within(-10, -2, "is outside -10 to -2.")
        if forms is None:
            why = (
                "may be the slope of the UV continuum. Delete the column, or add a column form that says dpl."
            )
            slope.column.refuse(slope.value > _BLUEST_CONTINUUM, why)
        parts[:, is_double, 3] = slope.value, *slope.errors_at_one_sigma()
        used += slope.used
    return FittedFunctions(parts[0], np.nan_to_num(parts[1]), np.nan_to_num(parts[2]), readings, tuple(used))


def _parameter(table: TitledTable, quantity: Quantity) -> Reading:
    column = table.need(quantity)
    if column.title.logarithm and quantity is not PHI_STAR:
        raise table.error(f"{column.label!r} cannot be read: {quantity.name} is no logarithm.")
    reading = read_values(table, column)
    column.refuse(reading.bound != 0, "is a limit, but a fit needs a value.")
    column.refuse(np.isnan(reading.err_lo) != np.isnan(reading.err_hi), "has an error on one side only.")
    return reading


def _double_power_laws(table: TitledTable, beta: Column | None, forms: Column | None) -> Mask:
    """Which rows have a beta. A column of `forms` must agree."""
    has_beta = (
        np.array([not is_blank(cell) for cell in beta.cells]) if beta else np.zeros(len(table), dtype=bool)
    )
    if forms:
        names = [re.sub("[^a-z]", "", cell.lower()) for cell in forms.cells]
        forms.refuse([name not in _IS_DOUBLE for name in names], "must be schechter or dpl.")
        is_double = np.array([_IS_DOUBLE[name] for name in names])
        forms.refuse(
            is_double != has_beta, "does not match the row: dpl needs a beta, and schechter has none."
        )
    return has_beta
