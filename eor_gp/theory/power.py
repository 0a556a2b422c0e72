"""The linear power spectrum of baryons and cold dark matter, tabulated in k and z."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array, of_sample
from eor_gp.base.kernels import kernel

K_MIN = 0.004  # 1/Mpc
K_GROWTH = 0.2  # 1/Mpc, where the growth rate is taken
_LN_K_STEP = 0.025
_POINTS = chebyshev.chebpts1(12)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_POINTS, len(_POINTS) - 1))


def wavenumbers(k_max: float) -> Array:
    """The table's k in 1/Mpc. It reaches past K_MIN and `k_max` by as much as a cubic needs."""
    steps = np.arange(-1, np.log(k_max / K_MIN) / _LN_K_STEP + 3)
    return K_MIN * np.exp(_LN_K_STEP * steps)


def redshifts(z_max: float) -> Array:
    """The table's z: Chebyshev points in ln(1 + z)."""
    return np.expm1(np.log1p(z_max) * (_POINTS + 1) / 2)


@dataclass(frozen=True, eq=False)
class MatterPower:
    """P(k, z) of a batch. Methods take a number or a one-dimensional z, from 0 to `z_max`.

    Attributes:
        table: ln of P in Mpc^3: (samples, `redshifts`, `wavenumbers`).
        z_max: The top of the table's range of redshift.
    """

    table: Array
    z_max: float

    def ln_power(self, ln_k: Array, z: ArrayLike) -> Array:
        """ln of P in Mpc^3.

        Args:
            ln_k: ln of k in 1/Mpc: (samples or 1, z, modes).
            z: The redshifts.

        Returns:
            (samples, z, modes). It is NaN where k lies outside the table.
        """
        return _interpolate_in_k(self._to_redshifts(z) @ self.table, ln_k)

    def growth_rate(self, z: ArrayLike) -> Array:
        """f = d ln D / d ln a at K_GROWTH, or at the table's largest k if that is less: (samples, z)."""
        column = min(round(np.log(K_GROWTH / K_MIN) / _LN_K_STEP) + 1, self.table.shape[2] - 1)
        # P goes as D^2 and a as 1 / (1 + z), so f = -(1/2) d ln P / d ln(1 + z).
        return -0.5 * self.table[:, :, column] @ self._to_redshifts(z, derivative=1).T

    def _to_redshifts(self, z: ArrayLike, derivative: int = 0) -> Array:
        return _redshift_weights(tuple(np.ravel(z).tolist()), self.z_max, derivative)


@lru_cache(maxsize=16)
def _redshift_weights(z: tuple[float, ...], z_max: float, derivative: int) -> Array:
    """The (z, `redshifts`) matrix that gives the interpolant at `z`, or its derivative in ln(1 + z)."""
    span = np.log1p(z_max)
    series = chebyshev.chebder(_TO_SERIES, derivative, scl=2 / span)
    return chebyshev.chebval(2 * np.log1p(z) / span - 1, series).T.copy()


@kernel(fastmath={"contract", "arcp"})
def _interpolate_in_k(table: Array, ln_k: Array) -> Array:
    """Catmull and Rom's cubic along the last axis of a (samples, z, `wavenumbers`) table."""
    values = np.empty((max(len(table), len(ln_k)), ln_k.shape[1], ln_k.shape[2]))
    for sample in range(len(values)):
        for z in range(ln_k.shape[1]):
            row = of_sample(table, sample)[z]
            wanted = of_sample(ln_k, sample)[z]
            for mode in range(len(wanted)):
                position = (wanted[mode] - np.log(K_MIN)) / _LN_K_STEP
                if not 0 <= position < len(row) - 3:
                    values[sample, z, mode] = np.nan
                    continue
                first = np.uint64(position)  # unsigned, which spares numba a test for a negative index
                t = position - first
                before = row[first]
                left = row[first + np.uint64(1)]
                right = row[first + np.uint64(2)]
                after = row[first + np.uint64(3)]
                bend = 2 * before - 5 * left + 4 * right - after + t * (3 * (left - right) + after - before)
                values[sample, z, mode] = left + 0.5 * t * (right - before + t * bend)
    return values
