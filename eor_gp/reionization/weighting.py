"""From the ionized fraction of the mass, which photons count, to that of the volume, which is observed."""

from functools import cache

import numpy as np

from eor_gp.base.arrays import Array, of_sample
from eor_gp.base.kernels import kernel

from .curves import look_up
from .emulator_tables import load_volume_weighting

# What was simulated.
LOG10_MMIN: tuple[float, float] = (8.0, 10.0)  # Msun
LOG2_CELL: tuple[float, float] = (0.0, 3.0)  # Mpc/h
Q_MASS = np.linspace(0, 1, 201)  # the nodes of the conversion, which is linear between them

_CELLS = (1, 2, 4, 8)
_LOG10_MASSES = np.linspace(*LOG10_MMIN, 9)


def simulated_curve(log10_Mmin: Array, log2_cell: Array) -> Array:
    """The ionized fraction of the volume at Q_MASS, as the simulation has it at z = 7.

    Args:
        log10_Mmin: The smallest halo with sources, in Msun: (samples,).
        log2_cell: The simulation's cell size, in Mpc/h: (samples,).

    Returns:
        (samples, Q_MASS). It is NaN for a mass or a cell size that was not simulated.
    """
    mass_position = (log10_Mmin - _LOG10_MASSES[0]) / (_LOG10_MASSES[1] - _LOG10_MASSES[0])
    return _mix_curves(_table(), log2_cell, mass_position)


@kernel(inline="always")
def along_curve(Q: float, curve: Array) -> float:
    """Inside a kernel: the volume's ionized fraction on one sample's curve, for a finite `Q` of the mass."""
    return look_up(curve, min(max(Q, 0.0), 1.0) * (len(curve) - 1))


@kernel()
def by_volume(Q: Array, curves: Array) -> Array:
    """Take (samples, z) ionized fractions of the mass to those of the volume, along (samples, Q_MASS) `curves`."""
    result = np.full((max(len(Q), len(curves)), Q.shape[1]), np.nan)
    for sample in range(len(result)):
        curve = of_sample(curves, sample)
        for column, by_mass in enumerate(of_sample(Q, sample)):
            if np.isfinite(by_mass):
                result[sample, column] = along_curve(by_mass, curve)
    return result


@cache
def _table() -> Array:
    """The volume's ionized fraction: (cell sizes, masses, Q_MASS)."""
    return np.array(
        [[load_volume_weighting(mass, cell)(Q_MASS) for mass in _LOG10_MASSES] for cell in _CELLS]
    )


@kernel()
def _mix_curves(table: Array, cell_positions: Array, mass_positions: Array) -> Array:
    """Interpolate linearly along the table's first two axes. A position is a fractional index."""
    last_cell = table.shape[0] - 1
    last_mass = table.shape[1] - 1
    curves = np.zeros((max(len(mass_positions), len(cell_positions)), table.shape[2]))
    for sample in range(len(curves)):
        cell_position = of_sample(cell_positions, sample)
        mass_position = of_sample(mass_positions, sample)
        curve = curves[sample]
        if not (0 <= cell_position <= last_cell and 0 <= mass_position <= last_mass):
            curve[:] = np.nan
            continue
        cell_below = min(int(cell_position), last_cell - 1)
        mass_below = min(int(mass_position), last_mass - 1)
        for cell in (cell_below, cell_below + 1):
            for mass in (mass_below, mass_below + 1):
                weight = (1 - abs(cell_position - cell)) * (1 - abs(mass_position - mass))
                corner = table[cell, mass]
                for point in range(len(curve)):
                    curve[point] += weight * corner[point]
    return curves
