"""Gaussian processes in redshift with a squared-exponential (RBF) kernel, on the ionization grid."""

from functools import cache, lru_cache

import numpy as np
from threadpoolctl import threadpool_limits

from eor_gp.base.arrays import Array
from eor_gp.base.kernels import kernel

from .ionization import LN_10, Z_GRID

MODES = 24
LENGTHS = (1.0, 30.0)
_LENGTH_STEPS = 96
TABULATED_LENGTHS = np.geomspace(*LENGTHS, _LENGTH_STEPS + 1)
_LOG10_STEP = np.log10(LENGTHS[1] / LENGTHS[0]) / _LENGTH_STEPS


def correlation(z1: Array, z2: Array, length: float) -> Array:
    from george.kernels import ExpSquaredKernel  # slow to import, and not every model has a GP

    return ExpSquaredKernel(length**2).get_value(z1[:, None], z2[:, None])


def double_power_law(z: Array | float, a: Array, b: Array, z1: Array) -> Array:
    """log10 of rho_UV(z) / rho_UV(z1): Mukherjee, Dey & Pal (2024), Eq. 15. (samples, z)."""
    x = z - z1[:, None]
    bend = LN_10 * (b - a)[:, None] * x
    np.exp(bend, out=bend)  # in place, since this is a fifth of a sampler's time
    bend += 1
    np.log10(bend, out=bend)
    bend += a[:, None] * x
    return np.subtract(np.log10(2), bend, out=bend)


@cache
@threadpool_limits.wrap(1)
def _modes() -> Array:
    """The kernel's Karhunen-Loeve modes times their standard deviations: (lengths, modes, Z_GRID).

    The eigenvalues never cross and no mode vanishes at z = 0, so modes that are positive there
    change smoothly with the length.
    """
    knots = np.linspace(Z_GRID[0], Z_GRID[-1], 61)
    # Fine detail goes where the data are. Beyond z = 16 it would average out of tau.
    weight = np.sqrt(0.01 + 1 / (1 + np.exp(knots - 14)))[:, None]
    table = []
    for length in TABULATED_LENGTHS:
        variances, vectors = np.linalg.eigh(weight * correlation(knots, knots, length) * weight.T)
        variances, vectors = variances[: -MODES - 1 : -1], vectors[:, : -MODES - 1 : -1]
        norm = np.sign(vectors[0]) * (variances > 1e-9) / np.sqrt(np.maximum(variances, 1e-9))
        table.append((weight * vectors * norm).T @ correlation(knots, Z_GRID, length))
    return np.array(table, dtype=np.float32)  # half the memory to read for each sample


def whitened_process(coefficients: Array, log10_length: Array) -> Array:
    """The GP of unit variance that unit normal `coefficients` (samples, modes) stand for: (samples, Z_GRID)."""
    return _sum_modes(_modes(), coefficients, (log10_length - np.log10(LENGTHS[0])) / _LOG10_STEP)


@kernel(fastmath={"contract"})
def _sum_modes(modes: Array, coefficients: Array, positions: Array) -> Array:
    process = np.zeros((max(len(coefficients), len(positions)), modes.shape[2]))
    for sample in range(len(process)):
        position, row = positions[min(sample, len(positions) - 1)], process[sample]
        if not -1e-9 <= position <= _LENGTH_STEPS + 1e-9:
            row[:] = np.nan
            continue
        below = min(int(position), _LENGTH_STEPS - 1)
        for mode, u in enumerate(coefficients[min(sample, len(coefficients) - 1)]):
            shorter, longer = modes[below, mode], modes[below + 1, mode]
            far = u * (position - below)
            for j in range(len(row)):
                row[j] += (u - far) * shorter[j] + far * longer[j]
    return process


@lru_cache(maxsize=4)
def node_weights(nodes: tuple[float, ...], length: float) -> Array:
    """The matrix that takes residuals at the `nodes` to the GP's conditional mean on Z_GRID."""
    z = np.array(nodes)
    return np.linalg.solve(correlation(z, z, length), correlation(z, Z_GRID, length))
