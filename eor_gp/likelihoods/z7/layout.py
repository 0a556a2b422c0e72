"""The data vector of eor_z7, and its table."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from eor_gp.base.arrays import Array, Mask
from eor_gp.base.storage import write_columns
from eor_gp.datasets.tables.table import Column, Table, read_table
from eor_gp.reionization.emulator.spectra import Spectra

# Attributes of `Spectra`, and the titles of their columns.
OBSERVABLES = {
    "delta2_21": "delta2(21|auto)(mk2)?",
    "delta2_cross": "delta2(cross|21xd|21xdelta)",
    "bias2": "(bias2|b2)",
    "delta2_matter": "delta2(matter|m|dd)",
}
AUTO, CROSS, BIAS, MATTER = OBSERVABLES
_K = "k(h1?mpc1?)?"
_ERROR = "((err|error|sigma){0}|{0}(err|error|sigma)(mk2)?)"
_K_TOLERANCE = 0.02  # a bin's mean k lies 5% above its centre, and must not be taken for it


@dataclass(frozen=True)
class Layout:
    """The bins of each observable, end to end."""

    bins: Mapping[str, list[int]]
    signed: bool  # whether the cross spectrum keeps its sign

    def pick(self, spectrum: Callable[[str], Array]) -> Array:
        """The vector, along the last axis, from a function that gives all the bins of a named observable."""
        return np.concatenate([spectrum(name)[..., bins] for name, bins in self.bins.items()], axis=-1)

    def bin_of(self, position: int | np.integer) -> int:
        return [index for bins in self.bins.values() for index in bins][position]

    @cached_property
    def _unsigned(self) -> Mask:
        return np.array([name == CROSS and not self.signed for name, bins in self.bins.items() for _ in bins])

    def folded(self, vector: Array) -> Array:
        return vector if self.signed else np.where(self._unsigned, np.abs(vector), vector)

    def values(self, spectra: Spectra) -> Array:
        return self.folded(self.pick(lambda name: getattr(spectra, name)))

    def scales(self, spectra: Spectra) -> Array:
        """The sizes to which errors are proportional. That of a cross spectrum is sqrt(auto matter), signed."""
        return self.values(
            replace(spectra, cross=np.copysign(np.sqrt(spectra.auto * spectra.matter), spectra.cross))
        )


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


def _observable(table: Table, name: str, rows: Mapping[int, int], signed: bool) -> Array:
    """Values and errors by row, NaN where there is none."""
    pattern = OBSERVABLES[name]
    column = table.need(pattern, f"{name}, one of eor_z7.observables")
    values, errors = column.numbers(optional=True), np.full(len(table), np.nan)
    if np.isnan(values[[*rows.values()]]).all():
        raise table.error(f"{column.title!r} has no value in the bins that are fitted.")
    if name == AUTO and re.search(r"(?<![a-zA-Z])K(?![a-z])|[u\u00b5\u03bc]K", column.title):
        raise table.error(f"{column.title!r} is not in mK^2.")
    if name == CROSS and signed and np.nanmin(values) > 0 and re.search(r"\||abs", column.title):
        raise table.error(f"{column.title!r} is a magnitude. Set eor_z7.signed_cross = False.")
    if error := table.find(_ERROR.format(pattern)):
        errors = error.numbers(optional=True)
        error.refuse(~np.isnan(values) & ~(errors >= 0), "is missing or negative.")
    return np.array([values, errors])


def read_spectra(path: str, lay_out: Callable[[list[int]], Layout], k: Array) -> tuple[Layout, Array, Array]:
    """The layout, values and errors (NaN if not given) of a table. An empty cell leaves its value out."""
    titles = [_K, *OBSERVABLES.values(), *map(_ERROR.format, OBSERVABLES.values())]
    table = read_table(path, titles, max_rows=1000)
    rows = _rows(table.need(_K, "k in h/Mpc"), k)
    wanted, kept, parts = lay_out([*rows]), {}, []
    for name, bins in wanted.bins.items():
        if lacking := [index for index in bins if index not in rows]:
            raise table.error(
                f"no row for bin {lacking[0]} of eor_z7.bins, at k = {k[lacking[0]]:.3g} h/Mpc."
            )
        found = _observable(table, name, {index: rows[index] for index in bins}, wanted.signed)
        kept[name] = [index for index in bins if not np.isnan(found[0, rows[index]])]
        parts.append(found[:, [rows[index] for index in kept[name]]])
    layout, (values, errors) = replace(wanted, bins=kept), np.hstack(parts)
    return layout, layout.folded(values), errors


def write_spectra(path: Path, layout: Layout, k: Array, values: Array, errors: Array) -> None:
    columns, first = {"k": k}, 0
    for name, bins in layout.bins.items():
        for title, vector in ((name, values), (f"{name}_err", errors)):
            columns[title] = np.full(len(k), np.nan)
            columns[title][bins] = vector[first : first + len(bins)]
        first += len(bins)
    rows = sorted(set().union(*layout.bins.values()))
    write_columns(path, {title: column[rows] for title, column in columns.items()}, digits=10)
