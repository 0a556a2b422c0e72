"""Compressed constraints on the matter power spectrum from the Lyman-alpha forest."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .catalog import shipped_sets
from .selection import measurement_vocabulary, one_row
from .sources import Source
from .tables.quantities import Quantity, spellings
from .tables.table import TitledTable
from .tables.values import Reading, read_values

_Z_STAR = Quantity("z_star", spellings("zstar"), is_axis=True)
_K_STAR = Quantity("k_star", spellings("kstar"), units=("s/km",), is_axis=True)
_AMPLITUDE = Quantity("delta2", spellings("delta2", "|star"), takes=("confidence",))
_SLOPE = Quantity("n", spellings("n", "|star"), takes=("confidence",))
_CORRELATION = Quantity("corr", spellings("corr|correlation"), is_label=True)
_VOCABULARY = measurement_vocabulary(_Z_STAR, _K_STAR, _AMPLITUDE, _SLOPE, _CORRELATION)
_ERROR_RANGE = (1e-6, 10.0)


@dataclass(frozen=True, kw_only=True)
class LyaData:
    """The amplitude and slope of the linear matter power at one point, jointly Gaussian.

    Attributes:
        name: The shipped key, or the user's file without its ending.
        references: The paper, alone in a tuple.
        origins: How the numbers came about, likewise.
        z_star: The redshift of the point.
        k_star: Its wavenumber, in s/km.
        delta2: The amplitude k^3 P / (2 pi^2).
        delta2_err: Its 1 sigma error.
        n: The slope d ln P / d ln k.
        n_err: Its 1 sigma error.
        corr: The correlation of the two.
        notes: What was left unread, for the user.
    """

    name: str
    references: tuple[str, ...]
    origins: tuple[str, ...]
    z_star: float
    k_star: float
    delta2: float
    delta2_err: float
    n: float
    n_err: float
    corr: float
    notes: tuple[str, ...] = ()

    def as_columns(self) -> dict[str, ArrayLike]:
        """The columns of a table that reads back to this constraint, by title."""
        titles = ("z_star", "k_star", "delta2", "delta2_err", "n", "n_err", "corr")
        numbers = {title: [getattr(self, title)] for title in titles}
        return {**numbers, "origin": self.origins, "reference": self.references}


def load_lya(source: Source = "desi_dr1") -> LyaData:
    """Load a compressed Lyman-alpha constraint.

    Args:
        source: One of `lya_keys()`, or a table of one row with a column for each number of `LyaData`.

    Raises:
        InputError: If the key is unknown, or a number is missing or implausible.
    """
    selection = one_row(source, shipped_sets("lya"), _VOCABULARY)
    table = selection.table
    z_star, k_star, correlation = map(table.need, (_Z_STAR, _K_STAR, _CORRELATION))
    amplitude, amplitude_error = _gaussian(table, _AMPLITUDE, low=1e-3, high=10.0)
    slope, slope_error = _gaussian(table, _SLOPE, low=-4.0, high=0.0)
    return LyaData(
        z_star=z_star.between(1.0, 7.0).item(),
        k_star=k_star.between(1e-4, 0.2).item(),
        delta2=amplitude.value.item(),
        delta2_err=amplitude_error,
        n=slope.value.item(),
        n_err=slope_error,
        corr=correlation.between(-0.9999, 0.9999).item(),
        **selection.labels(amplitude, slope, used=[z_star, k_star, correlation]),
    )


def lya_keys() -> list[str]:
    """The names of the shipped constraints."""
    return [*shipped_sets("lya").keys]


def _gaussian(table: TitledTable, quantity: Quantity, *, low: float, high: float) -> tuple[Reading, float]:
    """A value from `low` to `high`, and its one error at 1 sigma."""
    reading = read_values(table, table.need(quantity)).within(low, high, f"is outside {low:g} to {high:g}.")
    below, above = reading.errors_at_one_sigma()
    is_usable = (below == above) & (reading.bound == 0) & (np.clip(below, *_ERROR_RANGE) == below)
    reading.column.refuse(~is_usable, f"needs one positive error for both sides, titled {quantity.name}_err.")
    return reading, below.item()
