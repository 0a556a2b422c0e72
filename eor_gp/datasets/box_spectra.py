"""A table of the 21 cm and matter spectra of a simulated box, in the emulator's bins of k."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from eor_gp.base.arrays import Array

from .tables.table import Column, read_table
from .text import Source

_TITLES = {
    "delta2_21": "delta2(21|auto)(mk2)?",
    "delta2_cross": "delta2(cross|21xd|21xdelta)",
    "bias2": "(bias2|b2)",
    "delta2_matter": "delta2(matter|m|dd)",
}
OBSERVABLES = tuple(_TITLES)
_K = "k(h1?mpc1?)?"
_ERROR = "((err|error|sigma){0}|{0}(err|error|sigma)(mk2)?)"
_K_TOLERANCE = 0.02  # a bin's mean k lies 5% above its centre, and must not be taken for it


@dataclass(frozen=True, eq=False, kw_only=True)
class BinnedSpectra:
    """Spectra of a box, by the names in `OBSERVABLES`.

    Attributes:
        bins: The indices of the bins of k that the table has a row for.
        values: Each spectrum over all bins, of shape (bins of k,), with NaN where the table has no value.
        errors: Their 1 sigma errors, likewise.
    """

    bins: tuple[int, ...]
    values: Mapping[str, Array]
    errors: Mapping[str, Array]


def _rows(column: Column, k: Array) -> dict[int, int]:
    """The row of each bin that the table has."""
    if re.search("mpc", column.title, re.IGNORECASE) and "h" not in column.title:
        raise column.error(0, "is not in h/Mpc.")
    offsets = np.abs(column.numbers()[:, None] / k - 1)
    centres = ", ".join(f"{centre:.3g}" for centre in k)
    column.refuse(offsets.min(axis=1) > _K_TOLERANCE, f"is no bin's centre. Those are {centres} h/Mpc.")
    bins = offsets.argmin(axis=1).tolist()
    column.refuse([index in bins[:row] for row, index in enumerate(bins)], "repeats an earlier row's bin.")
    return {index: row for row, index in enumerate(bins)}


def read_box_spectra(
    source: Source, k: Array, *, observables: Sequence[str], signed_cross: bool
) -> BinnedSpectra:
    """Read the `observables` from a table whose rows lie at some of the bins' centres `k`, in h/Mpc."""
    table = read_table(source, [_K, *_TITLES.values(), *map(_ERROR.format, _TITLES.values())], max_rows=1000)
    bins = [*_rows(table.need(_K, "k in h/Mpc"), k)]
    values = {name: np.full(len(k), np.nan) for name in observables}
    errors = {name: np.full(len(k), np.nan) for name in observables}
    for name in observables:
        column = table.need(_TITLES[name], f"{name}, one of eor_z7.observables")
        values[name][bins] = found = column.numbers(optional=True)
        if name == "delta2_21" and re.search(r"(?<![a-zA-Z])K(?![a-z])|[u\u00b5\u03bc]K", column.title):
            raise table.error(f"{column.title!r} is not in mK^2.")
        if name == "delta2_cross" and signed_cross and re.search(r"\||abs", column.title):
            raise table.error(f"{column.title!r} is a magnitude. Set eor_z7.signed_cross = False.")
        if error := table.find(_ERROR.format(_TITLES[name])):
            errors[name][bins] = error.numbers(optional=True)
            error.refuse(~np.isnan(found) & ~(errors[name][bins] >= 0), "is missing or negative.")
    return BinnedSpectra(bins=tuple(bins), values=values, errors=errors)
