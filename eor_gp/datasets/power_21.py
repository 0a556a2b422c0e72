"""A table of the 21 cm power spectrum in cells of redshift, wavenumber and angle."""

import re
from dataclasses import dataclass

import numpy as np

from eor_gp.base.arrays import Array

from .tables.table import REDSHIFT, read_table
from .text import Source

POWER_TITLES = ("z", "k", "mu", "P_21", "sigma")
_TITLES = {"z": REDSHIFT, "k": "k(1?mpc1?)?", "mu": "mu", "P_21": "p(21|ower)?(mk2mpc3)?"}
_TITLES["sigma"] = "(sigma|err|error)(mk2mpc3)?"


@dataclass(frozen=True, eq=False, kw_only=True)
class PowerCells:
    """The 21 cm power spectrum, one cell to a row. Every attribute has shape (cells,).

    Attributes:
        z: The centre of the cell's bin of redshift.
        k: The wavenumber, in 1/Mpc.
        mu: The cosine of its angle to the line of sight.
        power: P_21 in mK^2 Mpc^3, with the instrument's resolution divided out.
        sigma: Its 1 sigma error.
    """

    z: Array
    k: Array
    mu: Array
    power: Array
    sigma: Array


def read_power_21(
    source: Source, *, z_max: float, k_range: tuple[float, float], max_cells: int
) -> PowerCells:
    """Read a table of z, k, mu, P_21 and sigma."""
    table = read_table(source, [*_TITLES.values()], max_rows=max_cells)
    z, k, mu, power, sigma = (table.need(pattern, title) for title, pattern in _TITLES.items())
    for column in (k, power, sigma):
        if re.search(r"(?<![a-z])h(?![a-z])", column.title):
            raise table.error(f"{column.title!r} is in units with h. Give k in 1/Mpc and P in mK^2 Mpc^3.")
    sigma.refuse(sigma.numbers() <= 0, "is not positive.")
    redshifts = z.between(0.1, z_max)
    _, counts = np.unique(redshifts, return_counts=True)
    if len(counts) * counts.max() > 2 * max_cells:
        raise table.error(f"{len(counts)} different redshifts. Give each row the centre of its bin.")
    return PowerCells(
        z=redshifts,
        k=k.between(*k_range, "It is in 1/Mpc."),
        mu=mu.between(-1, 1),
        power=power.numbers(),
        sigma=sigma.numbers(),
    )
