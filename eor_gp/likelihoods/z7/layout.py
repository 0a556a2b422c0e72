"""The data vector of eor_z7, and its table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from eor_gp.base.arrays import Array, Mask
from eor_gp.base.errors import InputError
from eor_gp.base.storage import write_columns
from eor_gp.datasets.box_spectra import OBSERVABLES, read_box_spectra
from eor_gp.reionization.emulator.spectra import BinnedSpectra

AUTO, CROSS, BIAS, MATTER = OBSERVABLES  # attributes of `BinnedSpectra`, and titles of columns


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

    def values(self, spectra: BinnedSpectra) -> Array:
        return self.folded(self.pick(lambda name: getattr(spectra, name)))

    def scales(self, spectra: BinnedSpectra) -> Array:
        """The sizes to which errors are proportional. That of a cross spectrum is sqrt(auto matter), signed."""
        return self.values(
            replace(spectra, cross=np.copysign(np.sqrt(spectra.auto * spectra.matter), spectra.cross))
        )


def read_spectra(path: str, lay_out: Callable[[list[int]], Layout], k: Array) -> tuple[Layout, Array, Array]:
    """The layout, values and errors (NaN if not given) of a table. An empty cell leaves its value out."""
    every_bin = lay_out([*range(len(k))])
    table = read_box_spectra(path, k, observables=[*every_bin.bins], signed_cross=every_bin.signed)
    wanted, kept = lay_out([*table.bins]), {}
    for name, bins in wanted.bins.items():
        if lacking := [index for index in bins if index not in table.bins]:
            raise InputError(
                f"{path}: no row for bin {lacking[0]} of eor_z7.bins, at k = {k[lacking[0]]:.3g} h/Mpc."
            )
        kept[name] = [index for index in bins if not np.isnan(table.values[name][index])]
        if not kept[name]:
            raise InputError(f"{path}: {name} has no value in the bins that are fitted.")
    layout = replace(wanted, bins=kept)
    return layout, layout.folded(layout.pick(table.values.__getitem__)), layout.pick(table.errors.__getitem__)


def write_spectra(path: Path, layout: Layout, k: Array, values: Array, errors: Array) -> None:
    columns, first = {"k": k}, 0
    for name, bins in layout.bins.items():
        for title, vector in ((name, values), (f"{name}_err", errors)):
            columns[title] = np.full(len(k), np.nan)
            columns[title][bins] = vector[first : first + len(bins)]
        first += len(bins)
    rows = sorted(set().union(*layout.bins.values()))
    write_columns(path, {title: column[rows] for title, column in columns.items()}, digits=10)
