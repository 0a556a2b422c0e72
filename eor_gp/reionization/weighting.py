"""From the ionized fraction of the mass, which photons count, to that of the volume, which is observed."""

from functools import cache

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.kernels import kernel

from .emulator_tables import load_volume_weighting

LOG10_MMIN = (8.0, 10.0)  # Msun
LOG2_CELL = (0.0, 3.0)  # Mpc/h
_MASSES = np.linspace(*LOG10_MMIN, 9)
_Q = np.linspace(0, 1, 201)


@cache
def _table() -> Array:
    """(cell sizes, masses, _Q), from the simulation."""
    return np.array([[load_volume_weighting(mass, cell)(_Q) for mass in _MASSES] for cell in (1, 2, 4, 8)])


def volume_weighted(Q: Array, log10_Mmin: Array, log2_cell: Array) -> Array:
    """For (samples, z) mass-weighted `Q`. NaN for a mass or cell size that was not simulated."""
    return _interpolate(_table(), Q, (log10_Mmin - _MASSES[0]) / (_MASSES[1] - _MASSES[0]), log2_cell)


@kernel()
def _interpolate(table: Array, Q: Array, masses: Array, cells: Array) -> Array:
    """Linearly along each of the table's axes. `masses` and `cells` are positions on theirs."""
    result = np.full((max(len(Q), len(masses), len(cells)), Q.shape[1]), np.nan)
    top = [size - 1 for size in table.shape]
    for sample in range(len(result)):
        x, y = cells[min(sample, len(cells) - 1)], masses[min(sample, len(masses) - 1)]
        for column in range(Q.shape[1]):
            z = Q[min(sample, len(Q) - 1), column] * top[2]
            if 0 <= x <= top[0] and 0 <= y <= top[1] and 0 <= z <= top[2]:
                i, j, k = min(int(x), top[0] - 1), min(int(y), top[1] - 1), min(int(z), top[2] - 1)
                total = 0.0
                for a in (i, i + 1):
                    for b in (j, j + 1):
                        along = table[a, b, k] + (z - k) * (table[a, b, k + 1] - table[a, b, k])
                        total += (1 - abs(x - a)) * (1 - abs(y - b)) * along
                result[sample, column] = total
    return result
