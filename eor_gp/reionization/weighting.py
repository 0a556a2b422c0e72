"""From the ionized fraction of the mass, which photons count, to that of the volume, which is observed."""

from functools import cache

import numpy as np

from eor_gp.base.arrays import Array, of_sample
from eor_gp.base.kernels import kernel

from .emulator_tables import load_volume_weighting

# What was simulated.
LOG10_MMIN: tuple[float, float] = (8.0, 10.0)  # Msun
LOG2_CELL: tuple[float, float] = (0.0, 3.0)  # Mpc/h
Q_MASS = np.linspace(0, 1, 201)  # the nodes of the conversion, which is linear between them

_CELLS = (1, 2, 4, 8)
_LOG10_MASSES = np.linspace(*LOG10_MMIN, 9)


def volume_weighted(Q: Array, log10_Mmin: Array, log2_cell: Array) -> Array:
    """The ionized fraction of the volume, as the simulation has it at z = 7.

    Args:
        Q: The ionized fraction of the mass: (samples, z).
        log10_Mmin: The smallest halo with sources, in Msun: (samples,).
        log2_cell: The simulation's cell size, in Mpc/h: (samples,).

    Returns:
        (samples, z). It is NaN for a mass or a cell size that was not simulated.
    """
    mass_position = (log10_Mmin - _LOG10_MASSES[0]) / (_LOG10_MASSES[1] - _LOG10_MASSES[0])
    return _interpolate(_table(), log2_cell, mass_position, Q)


@cache
def _table() -> Array:
    """The volume's ionized fraction: (cell sizes, masses, Q_MASS)."""
    return np.array(
        [[load_volume_weighting(mass, cell)(Q_MASS) for mass in _LOG10_MASSES] for cell in _CELLS]
    )


@kernel()
def _interpolate(table: Array, cell_positions: Array, mass_positions: Array, Q: Array) -> Array:
    """Linearly along each of the table's axes. A position is a fractional index."""
    last_cell = table.shape[0] - 1
    last_mass = table.shape[1] - 1
    last_Q = table.shape[2] - 1
    result = np.full((max(len(Q), len(mass_positions), len(cell_positions)), Q.shape[1]), np.nan)
    for sample in range(len(result)):
        cell_position = of_sample(cell_positions, sample)
        mass_position = of_sample(mass_positions, sample)
        if not (0 <= cell_position <= last_cell and 0 <= mass_position <= last_mass):
            continue
        cell_below = min(int(cell_position), last_cell - 1)
        mass_below = min(int(mass_position), last_mass - 1)
        by_mass = of_sample(Q, sample)
        for column in range(len(by_mass)):
            position = by_mass[column] * last_Q
            if not 0 <= position <= last_Q:
                continue
            below = min(int(position), last_Q - 1)
            total = 0.0
            for cell in (cell_below, cell_below + 1):
                for mass in (mass_below, mass_below + 1):
                    weight = (1 - abs(cell_position - cell)) * (1 - abs(mass_position - mass))
                    rise = table[cell, mass, below + 1] - table[cell, mass, below]
                    total += weight * (table[cell, mass, below] + (position - below) * rise)
            result[sample, column] = total
    return result
