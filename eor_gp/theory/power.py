"""The linear power spectrum of baryons and cold dark matter, tabulated in k and z."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array
from eor_gp.base.kernels import kernel

K_MIN = 0.004  # 1/Mpc
K_GROWTH = 0.2  # 1/Mpc, where the growth rate is taken
_STEP = 0.025  # in ln k
_POINTS = chebyshev.chebpts1(12)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_POINTS, len(_POINTS) - 1))


def wavenumbers(k_max: float) -> Array:
    """The table's k in 1/Mpc: enough to interpolate from K_MIN to `k_max`."""
    return K_MIN * np.exp(_STEP * np.arange(-1, np.log(k_max / K_MIN) / _STEP + 3))


def redshifts(z_max: float) -> Array:
    """The table's z: Chebyshev points in ln(1 + z)."""
    return np.expm1(np.log1p(z_max) * (_POINTS + 1) / 2)


@lru_cache(maxsize=16)
def _weights(z: tuple[float, ...], z_max: float, derivative: int) -> Array:
    """(z, redshifts): the interpolant, or its derivative in ln(1 + z)."""
    span = np.log1p(z_max)
    series = chebyshev.chebder(_TO_SERIES, derivative, scl=2 / span)
    return chebyshev.chebval(2 * np.log1p(z) / span - 1, series).T.copy()


@dataclass(frozen=True, eq=False)
class MatterPower:
    """Methods take a one-dimensional z, from 0 to `z_max`."""

    table: Array  # ln P in Mpc^3: (samples, redshifts, wavenumbers)
    z_max: float

    def _at(self, z: ArrayLike, derivative: int = 0) -> Array:
        return _weights(tuple(np.ravel(z).tolist()), self.z_max, derivative)

    def ln_power(self, ln_k: Array, z: ArrayLike) -> Array:
        """ln P, for `ln_k` of shape (samples or 1, z, modes). It is NaN beyond the table."""
        return _interpolate(self._at(z) @ self.table, ln_k)

    def growth_rate(self, z: ArrayLike) -> Array:
        """f = d ln D / d ln a at K_GROWTH, or at the table's largest k if that is less: (samples, z)."""
        column = min(round(np.log(K_GROWTH / K_MIN) / _STEP) + 1, self.table.shape[2] - 1)
        return -0.5 * self.table[:, :, column] @ self._at(z, 1).T


@kernel(fastmath={"contract", "arcp"})
def _interpolate(table: Array, ln_k: Array) -> Array:
    """Catmull and Rom's cubic along the last axis."""
    values = np.empty((max(len(table), len(ln_k)), ln_k.shape[1], ln_k.shape[2]))
    for sample in range(len(values)):
        for z in range(ln_k.shape[1]):
            row, wanted = table[min(sample, len(table) - 1), z], ln_k[min(sample, len(ln_k) - 1), z]
            for mode in range(len(wanted)):
                position = (wanted[mode] - np.log(K_MIN)) / _STEP
                if not 0 <= position < len(row) - 3:
                    values[sample, z, mode] = np.nan
                    continue
                i = np.uint64(position)
                t, a, b = position - i, row[i], row[i + np.uint64(1)]
                c, d = row[i + np.uint64(2)], row[i + np.uint64(3)]
                bend = 2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)
                values[sample, z, mode] = b + 0.5 * t * (c - a + t * bend)
    return values
