"""Power spectra of periodic cubes, averaged in logarithmic bins from the fundamental to the Nyquist mode."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import fft

from eor_gp.base.arrays import Array
from eor_gp.reionization.emulator.spectra import BINS

from .lpt import Modes
from .shells import count_by_square, signed_offsets


class Bins(NamedTuple):
    """The bins of an n^3 grid, in units of the fundamental mode."""

    edges: Array
    centres: Array
    means: Array
    modes: Array  # counting k and -k
    ends: NDArray[np.int64]  # for each kx^2 + ky^2 and edge, the first kz at or above that edge


@cache
def bins_of(n: int) -> Bins:
    edges = (n / 2) ** np.linspace(0, 1, BINS + 1)
    # A mode exactly on an edge belongs to the bin above it.
    first_square = np.ceil(edges**2 * (1 - 1e-9))
    across = np.arange(2 * (n // 2) ** 2 + 1)
    ends = np.ceil(np.sqrt(np.maximum(first_square - across[:, None], 0))).astype(np.int64)
    count = count_by_square(n)[: int(first_square[-1])]
    which = np.searchsorted(first_square, np.arange(1, len(count)), "right") - 1
    modes = np.bincount(which, count[1:], BINS).astype(float)
    means = np.bincount(which, count[1:] * np.sqrt(np.arange(1, len(count))), BINS) / modes
    return Bins(edges, np.sqrt(edges[1:] * edges[:-1]), means, modes, ends)


@njit(cache=True, nogil=True, fastmath=True)
def _binned_product(a: Array, b: Array, k: NDArray[np.int64], ends: NDArray[np.int64]) -> Array:
    total = np.zeros(BINS)
    for x in range(k.size):
        for y in range(k.size):
            end = ends[k[x] ** 2 + k[y] ** 2]
            for i in range(BINS):
                if end[i + 1] > end[i]:
                    # Modes with kz > 0 stand for their mirror images too.
                    part = np.float32(0)
                    for z in range(np.uint64(2 * end[i]), np.uint64(2 * end[i + 1])):
                        part += a[x, y, z] * b[x, y, z]
                    total[i] += 2 * part
                    if end[i] == 0:
                        total[i] -= a[x, y, 0] * b[x, y, 0] + a[x, y, 1] * b[x, y, 1]
    return total


def transform(field: Array, threads: int = 1) -> Modes:
    return fft.rfftn(field, norm="forward", workers=threads)


def power(a: Modes, b: Modes, size: float) -> Array:
    """The real part of the cross spectrum of two `transform`s, in (Mpc/h)^3, for a box of `size` Mpc/h."""
    bins = bins_of(len(a))
    total = _binned_product(a.view(np.float32), b.view(np.float32), signed_offsets(len(a)), bins.ends)
    return size**3 * total / bins.modes


def wavenumbers(cells: int, size: float) -> tuple[Array, Array]:
    """The bins' centres and their modes' mean |k|, in h/Mpc."""
    bins, fundamental = bins_of(cells), 2 * math.pi / size
    return fundamental * bins.centres, fundamental * bins.means
