"""Tables of CMB spectra and of their noise, in MontePython's layout or with titled columns."""

from dataclasses import dataclass

import numpy as np

from eor_gp.base.arrays import Array

from .tables.table import Column, read_table
from .text import Source

SPECTRA_TITLES = ("l", "TT", "EE", "TE", "dd")
_NOISE_TITLES = {"l": "l|ell", "N_TT": "n?l?tt?", "N_EE": "n?l?(ee?|p)", "N_dd": "n?l?dd"}
_DATA_TITLES = {"l": "l|ell", "TT": "(cl?)?tt", "EE": "(cl?)?ee", "TE": "(cl?)?te", "dd": "(cl?)?dd"}


@dataclass(frozen=True, eq=False)
class CmbNoise:
    """Noise spectra N_l, each of shape (multipoles,).

    Attributes:
        tt: Of temperature, in muK^2.
        ee: Of polarization, in muK^2.
        dd: Of the lensing deflection, or None if the table has none.
    """

    tt: Array
    ee: Array
    dd: Array | None = None

    def stacked(self) -> Array:
        """TT, EE and any dd, of shape (2 or 3, multipoles)."""
        return np.array([noise for noise in (self.tt, self.ee, self.dd) if noise is not None])


@dataclass(frozen=True, eq=False)
class CmbSpectra:
    """Observed spectra C_l, which include their noise, each of shape (multipoles,).

    Attributes:
        tt: Of temperature, in muK^2.
        ee: Of polarization, in muK^2.
        te: Their cross spectrum, in muK^2.
        dd: Of the lensing deflection, or None if it was not asked for.
    """

    tt: Array
    ee: Array
    te: Array
    dd: Array | None = None

    def stacked(self) -> Array:
        """TT, EE, TE and any dd, of shape (3 or 4, multipoles)."""
        return np.array([cl for cl in (self.tt, self.ee, self.te, self.dd) if cl is not None])


def _read(path: Source, titles: dict[str, str], ell: Array, needed: int) -> list[Column]:
    """The columns after l, at `ell`: by their titles, or else in MontePython's order. `needed` counts l too."""
    table = read_table(path, [*titles.values()])
    if table.find(titles["l"]):
        named = [table.need(pattern, title) for title, pattern in [*titles.items()][:needed]]
        named += [found for pattern in [*titles.values()][needed:] if (found := table.find(pattern))]
        order = [table.keys.index(column.key) for column in named]
    elif table.width < needed:
        raise table.error(f"{table.width} column(s), but it needs {', '.join([*titles][:needed])}.")
    else:
        order = [*range(min(table.width, len(titles)))]
    rows = table.column(order[0]).numbers()
    table.column(order[0]).refuse(np.append(False, np.diff(rows) <= 0), "is not above the l before it.")
    if len(missing := np.setdiff1d(ell, rows)):
        raise table.error(f"no row for l = {missing[0]:g}. Every l from {ell[0]:g} to {ell[-1]:g} is needed.")
    return [table.select(np.isin(rows, ell)).column(index) for index in order[1:]]


def read_cmb_noise(source: Source, ell: Array) -> CmbNoise:
    """Read a table of l, N_TT, N_EE and, if it has it, l (l + 1) N_dd / 2 pi, at the multipoles `ell`."""
    noise = np.array([column.between(0, np.inf) for column in _read(source, _NOISE_TITLES, ell, 3)])
    noise[2:] *= 2 * np.pi / (ell * (ell + 1))
    return CmbNoise(*noise)


def read_cmb_spectra(
    source: Source, ell: Array, *, noise_tt: Array, modes: Array, lensing: bool
) -> CmbSpectra:
    """Read a table of l, TT, EE, TE and, with `lensing`, dd, at the multipoles `ell`."""
    columns = _read(source, _DATA_TITLES, ell, 4 + lensing)[: 3 + lensing]
    data = np.array([column.numbers() for column in columns])
    for index in (0, 1, 3)[: 2 + lensing]:
        columns[index].refuse(data[index] <= 0, "is not positive.")
    columns[2].refuse(data[2] ** 2 >= data[0] * data[1], "is too large for its TT and EE.")
    # D_l in place of C_l, or spectra without their noise, would otherwise give a fit that only looks poor.
    columns[0].refuse(data[0] > 1e3 * (noise_tt + 4e4 / ell**2), "is no C_l in muK^2. Is it D_l?")
    with_noise = (data[0] > 0.5 * noise_tt) | (modes < 200)
    columns[0].refuse(~with_noise, "is far below the noise. The spectra must include their noise.")
    return CmbSpectra(*data)
