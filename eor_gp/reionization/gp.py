"""Gaussian processes in redshift with a squared-exponential (RBF) kernel, on the ionization grid."""

from functools import cache, lru_cache

import numpy as np
from threadpoolctl import threadpool_limits

from eor_gp.base.arrays import Array, of_sample
from eor_gp.base.kernels import kernel

from .ionization import LN_10, Z_GRID

MODES = 24
LENGTHS = (1.0, 30.0)  # the shortest and the longest correlation length, in z
_LENGTH_STEPS = 96
TABULATED_LENGTHS = np.geomspace(*LENGTHS, _LENGTH_STEPS + 1)
_LOG10_STEP = np.log10(LENGTHS[1] / LENGTHS[0]) / _LENGTH_STEPS
_LEAST_VARIANCE = 1e-9  # a mode with less is rounding error, and is left at zero


def correlation(z1: Array, z2: Array, length: float) -> Array:
    """The kernel of unit variance between two lists of redshifts: (z1, z2)."""
    from george.kernels import ExpSquaredKernel  # slow to import, and not every model has a GP

    return ExpSquaredKernel(length**2).get_value(z1[:, None], z2[:, None])


def double_power_law(z: Array | float, a: Array, b: Array, z1: Array) -> Array:
    """log10 of rho_UV(z) / rho_UV(z1): Mukherjee, Dey & Pal (2024), Eq. 15.

    Args:
        z: The redshifts: (z,), or one number.
        a: The decline below the bend, in dex per unit z: (samples,).
        b: The decline above it: (samples,).
        z1: The redshift of the bend: (samples,).

    Returns:
        (samples, z).
    """
    past_bend = z - z1[:, None]
    # log10(10^(a x) + 10^(b x)), in place, since this is a fifth of a sampler's time.
    decline = LN_10 * (b - a)[:, None] * past_bend
    np.exp(decline, out=decline)
    decline += 1
    np.log10(decline, out=decline)
    decline += a[:, None] * past_bend
    return np.subtract(np.log10(2), decline, out=decline)


def whitened_process(coefficients: Array, log10_length: Array) -> Array:
    """The GP of unit variance that unit normal coefficients of its modes stand for.

    Args:
        coefficients: (samples, modes), with at most MODES of them.
        log10_length: (samples,). Outside LENGTHS, the result is NaN.

    Returns:
        (samples, Z_GRID).
    """
    positions = (log10_length - np.log10(LENGTHS[0])) / _LOG10_STEP
    return _sum_modes(_modes(), coefficients, positions)


@lru_cache(maxsize=4)
def node_weights(nodes: tuple[float, ...], length: float) -> Array:
    """The (nodes, Z_GRID) matrix that takes residuals at these redshifts to the GP's conditional mean."""
    z = np.array(nodes)
    return np.linalg.solve(correlation(z, z, length), correlation(z, Z_GRID, length))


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
    largest_first = slice(None, -MODES - 1, -1)
    table = []
    for length in TABULATED_LENGTHS:
        variances, vectors = np.linalg.eigh(weight * correlation(knots, knots, length) * weight.T)
        variances = variances[largest_first]
        vectors = vectors[:, largest_first]
        is_resolved = variances > _LEAST_VARIANCE
        norm = np.sign(vectors[0]) * is_resolved / np.sqrt(np.maximum(variances, _LEAST_VARIANCE))
        table.append((weight * vectors * norm).T @ correlation(knots, Z_GRID, length))  # Nystrom's extension
    return np.array(table, dtype=np.float32)  # half the memory to read for each sample


@kernel(fastmath={"contract"})
def _sum_modes(modes: Array, coefficients: Array, positions: Array) -> Array:
    """Each sample's sum of modes, interpolated linearly at its fractional index among the lengths."""
    process = np.zeros((max(len(coefficients), len(positions)), modes.shape[2]))
    for sample in range(len(process)):
        position = of_sample(positions, sample)
        curve = process[sample]
        if not -1e-9 <= position <= _LENGTH_STEPS + 1e-9:
            curve[:] = np.nan
            continue
        below = min(int(position), _LENGTH_STEPS - 1)
        for mode, coefficient in enumerate(of_sample(coefficients, sample)):
            shorter = modes[below, mode]
            longer = modes[below + 1, mode]
            of_longer = coefficient * (position - below)
            for j in range(len(curve)):
                curve[j] += (coefficient - of_longer) * shorter[j] + of_longer * longer[j]
    return process
