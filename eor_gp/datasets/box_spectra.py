"""A table of the 21 cm and matter spectra of a simulated box, in the emulator's bins of k."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array

from .numeric import one_sigma_errors, table_notes
from .sources import Source
from .tables.quantities import Quantity, Vocabulary, spellings
from .tables.reading import read_table
from .tables.table import Column

_SPECTRA = {
    quantity.name: quantity
    for quantity in (
        Quantity("delta2_21", spellings("delta2", "21|auto"), units=("mK^2",)),
        Quantity(
            "delta2_cross", spellings("delta2", "cross|21xd|21xdelta"), units=("mK",), takes=("absolute",)
        ),
        Quantity("bias2", spellings("bias2|b2"), units=("mK^2",)),
        Quantity("delta2_matter", spellings("delta2", "matter|m|dd")),
    )
}
OBSERVABLES = tuple(_SPECTRA)
_WAVENUMBER = Quantity("k", spellings("k|wavenumber|khmpc"), units=("h/Mpc",), is_axis=True)
_VOCABULARY = Vocabulary([_WAVENUMBER, *_SPECTRA.values()])
_MAX_ROWS = 1000
_K_TOLERANCE = 0.02  # a bin's mean k lies 5% above its centre, and must not be taken for it


@dataclass(frozen=True, eq=False, kw_only=True)
class BinnedSpectra:
    """Spectra of a box, by the names in `OBSERVABLES`.

    Attributes:
        k: The centres of all the bins, in h/Mpc.
        bins: The indices of those that the table has a row for.
        values: Each spectrum, shaped like `k`, with NaN where the table has no value.
        errors: Their 1 sigma errors, likewise.
        notes: What was left unread, for the user.
    """

    k: Array
    bins: tuple[int, ...]
    values: Mapping[str, Array]
    errors: Mapping[str, Array]
    notes: tuple[str, ...] = ()

    def as_columns(self) -> dict[str, ArrayLike]:
        """The columns of a table that reads back to these spectra, by title."""
        rows = list(self.bins)
        columns: dict[str, ArrayLike] = {"k": self.k[rows]}
        for name in self.values:
            columns[name] = self.values[name][rows]
            columns[f"{name}_err"] = self.errors[name][rows]
        return columns


def read_box_spectra(
    source: Source, k: Array, *, observables: Sequence[str], signed_cross: bool
) -> BinnedSpectra:
    """Read a table whose rows lie at the centres of some of the bins. An empty cell leaves its value out.

    Args:
        source: The table.
        k: The centres of all the bins, in h/Mpc.
        observables: Which of `OBSERVABLES` to read.
        signed_cross: Whether the cross spectrum must have its sign.

    Raises:
        InputError: If the table is damaged or ambiguous, lacks an observable, or has a row in no bin.
    """
    table = read_table(source, _VOCABULARY, max_rows=_MAX_ROWS)
    axis = table.need(_WAVENUMBER, "k in h/Mpc")
    bins = _bins(axis, k)
    used = [axis]
    values = {name: np.full(len(k), np.nan) for name in observables}
    errors = {name: np.full(len(k), np.nan) for name in observables}
    for name in observables:
        column = table.need(_SPECTRA[name], f"{name}, one of eor_z7.observables")
        if column.title.absolute and signed_cross:
            raise table.error(f"{column.label!r} is a magnitude. Set eor_z7.signed_cross = False.")
        numbers = column.numbers(optional=True)
        sigma, sources = one_sigma_errors(table, column, numbers)
        if not np.isnan(sigma).all():
            sources[0].refuse(~np.isnan(numbers) & np.isnan(sigma), "is missing.")
        values[name][bins] = numbers
        errors[name][bins] = sigma
        used += [column, *sources]
    return BinnedSpectra(k=k, bins=tuple(bins), values=values, errors=errors, notes=table_notes(table, used))


def _bins(axis: Column, k: Array) -> list[int]:
    """The bin of each row."""
    offsets = np.abs(axis.numbers()[:, None] / k - 1)
    centres = ", ".join(f"{centre:.3g}" for centre in k)
    axis.refuse(offsets.min(axis=1) > _K_TOLERANCE, f"is no bin's centre. Those are {centres} h/Mpc.")
    bins = offsets.argmin(axis=1).tolist()
    axis.refuse([index in bins[:row] for row, index in enumerate(bins)], "repeats an earlier row's bin.")
    return bins
