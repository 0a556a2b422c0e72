"""Tables of CMB spectra and of their noise, in MontePython's order of columns or with titles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array

from .numeric import table_notes
from .sources import Source
from .tables.quantities import Quantity, Vocabulary, spellings
from .tables.reading import read_table
from .tables.table import Column

_MULTIPOLE = Quantity("l", spellings("l|ell|multipole"), is_axis=True)
_NOISE = (
    Quantity("N_TT", spellings("|n", "|l", "t|tt"), units=("uK^2",)),
    Quantity("N_EE", spellings("|n", "|l", "e|ee|p"), units=("uK^2",)),
    Quantity("N_dd", spellings("|n", "|l", "dd")),
)
_SPECTRA = (
    *(Quantity(name, spellings("|c|cl", name.lower()), units=("uK^2",)) for name in ("TT", "EE", "TE")),
    Quantity("dd", spellings("|c|cl", "dd")),
)
SPECTRA_TITLES = (_MULTIPOLE.name, *(spectrum.name for spectrum in _SPECTRA))
_NOISE_VOCABULARY = Vocabulary([_MULTIPOLE, *_NOISE])
_SPECTRA_VOCABULARY = Vocabulary([_MULTIPOLE, *_SPECTRA])
_HIGHEST_TT = 4e4  # l^2 C_l in muK^2
_ENOUGH_MODES = 200  # for a spectrum not to scatter to below half its noise


@dataclass(frozen=True, eq=False, kw_only=True)
class CmbNoise:
    """Noise spectra. Every array has shape (multipoles,).

    Attributes:
        ell: The multipoles.
        tt: N_l of temperature, in muK^2.
        ee: N_l of polarization, in muK^2.
        dd: l (l + 1) N_l / 2 pi of the lensing deflection, or None if the table has none.
        notes: What was left unread, for the user.
    """

    ell: Array
    tt: Array
    ee: Array
    dd: Array | None = None
    notes: tuple[str, ...] = ()

    def stacked(self) -> Array:
        """N_l of TT, EE and any dd, of shape (2 or 3, multipoles)."""
        deflection = [] if self.dd is None else [self.dd * (2 * np.pi / (self.ell * (self.ell + 1)))]
        return np.array([self.tt, self.ee, *deflection])

    def as_columns(self) -> dict[str, ArrayLike]:
        """The columns of a table that reads back to this noise, by title."""
        deflection = {} if self.dd is None else {"N_dd": self.dd}
        return {"l": self.ell, "N_TT": self.tt, "N_EE": self.ee, **deflection}


@dataclass(frozen=True, eq=False, kw_only=True)
class CmbSpectra:
    """Observed spectra C_l, which include their noise. Every array has shape (multipoles,).

    Attributes:
        ell: The multipoles.
        tt: Of temperature, in muK^2.
        ee: Of polarization, in muK^2.
        te: Their cross spectrum, in muK^2.
        dd: Of the lensing deflection, or None if it was not asked for.
        notes: What was left unread, for the user.
    """

    ell: Array
    tt: Array
    ee: Array
    te: Array
    dd: Array | None = None
    notes: tuple[str, ...] = ()

    def stacked(self) -> Array:
        """TT, EE, TE and any dd, of shape (3 or 4, multipoles)."""
        return np.array([cl for cl in (self.tt, self.ee, self.te, self.dd) if cl is not None])

    def as_columns(self) -> dict[str, ArrayLike]:
        """The columns of a table that reads back to these spectra, by title."""
        return dict(zip(SPECTRA_TITLES, [self.ell, *self.stacked()], strict=False))


def read_cmb_noise(source: Source, ell: Array) -> CmbNoise:
    """Read a table of l, N_TT, N_EE and optionally l (l + 1) N_dd / 2 pi, at the multipoles `ell`.

    Raises:
        InputError: If the table is damaged or ambiguous, lacks a multipole, or has a negative noise.
    """
    columns, notes = _read(source, _NOISE_VOCABULARY, ell, needed=_NOISE[:2], optional=_NOISE[2:])
    tt, ee, *deflection = (column.between(0, np.inf) for column in columns)
    return CmbNoise(ell=ell, tt=tt, ee=ee, dd=deflection[0] if deflection else None, notes=notes)


def read_cmb_spectra(
    source: Source, ell: Array, *, noise_tt: Array, modes: Array, lensing: bool
) -> CmbSpectra:
    """Read a table of l, TT, EE, TE and dd.

    D_l in place of C_l, or spectra without their noise, would give a fit that only looks poor. So both are
    refused.

    Args:
        source: The table.
        ell: The multipoles to read, of shape (multipoles,).
        noise_tt: The experiment's N_l of temperature at each, in muK^2.
        modes: The number of modes that it sees at each.
        lensing: Whether to read dd.

    Raises:
        InputError: If the table is damaged or ambiguous, lacks a multipole, or holds no such spectra.
    """
    columns, notes = _read(source, _SPECTRA_VOCABULARY, ell, needed=_SPECTRA if lensing else _SPECTRA[:3])
    tt, ee, te, *deflection = (column.numbers() for column in columns)
    for column, power in zip([*columns[:2], *columns[3:]], [tt, ee, *deflection], strict=True):
        column.refuse(power <= 0, "is not positive.")
    columns[2].refuse(te**2 >= tt * ee, "is too large for its TT and EE.")
    columns[0].refuse(tt > 1e3 * (noise_tt + _HIGHEST_TT / ell**2), "is no C_l in muK^2. Is it D_l?")
    lacks_noise = (tt <= 0.5 * noise_tt) & (modes >= _ENOUGH_MODES)
    columns[0].refuse(lacks_noise, "is far below the noise. The spectra must include their noise.")
    return CmbSpectra(ell=ell, tt=tt, ee=ee, te=te, dd=deflection[0] if deflection else None, notes=notes)


def _read(
    source: Source,
    vocabulary: Vocabulary,
    ell: Array,
    needed: Sequence[Quantity],
    optional: Sequence[Quantity] = (),
) -> tuple[list[Column], tuple[str, ...]]:
    """The columns of the `needed` and any `optional` spectra at the multipoles `ell`, and the table's notes."""
    table = read_table(source, vocabulary)
    if table.has_header:
        axis = table.need(_MULTIPOLE)
    elif len(table.columns) > len(needed):
        axis = table.columns[0]
    else:
        titles = ", ".join(quantity.name for quantity in (_MULTIPOLE, *needed))
        raise table.error(f"{len(table.columns)} column(s), but it needs {titles}.")
    multipoles = axis.numbers()
    axis.refuse(np.append(False, np.diff(multipoles) <= 0), "is not above the l before it.")
    missing = np.setdiff1d(ell, multipoles)
    if missing.size:
        raise table.error(f"no row for l = {missing[0]:g}. Every l from {ell[0]:g} to {ell[-1]:g} is needed.")

    table = table.select(np.isin(multipoles, ell))
    if table.has_header:
        columns = [*map(table.need, needed), *filter(None, map(table.find, optional))]
    else:
        columns = [*table.columns[1 : 1 + len(needed) + len(optional)]]
    return columns, table_notes(table, [axis, *columns], needs_errors=table.has_header)
