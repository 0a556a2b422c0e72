"""Cloud-in-cell gridding of displaced particles."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.ndimage import convolve1d

from eor_gp.base.arrays import Array
from eor_gp.sims.threads import threaded

# Positions are rounded to 2^-13 of a cell and masses summed as integers, so that the sum is exact
# and the same in any order. A cell can then hold 2^24 particles.
BITS = 13
MAX_GRIDS = 4  # each thread fills a grid of its own


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _deposit(
    room: Array,
    lattice: Array,
    first: float,
    second: float,
    planes: NDArray[np.int64],
    grid: NDArray[np.uint64],
) -> None:
    """Add the particles of `planes` to `grid`, whose last plane along each axis repeats the first."""
    n, cells = room.shape[1], len(grid) - 1
    flat, one, unit = grid.ravel(), np.uint64(1), np.uint64(1 << BITS)
    row, plane = np.uint64(cells + 1), np.uint64((cells + 1) ** 2)
    period = np.float32(cells << BITS)
    a, b = np.float32(first * period / (2 * math.pi)), np.float32(second * period / (2 * math.pi))
    corner, offset = np.empty(n, np.uint32), np.empty((3, n), np.uint32)
    for x in planes:
        for y in range(n):
            corner[:] = 0
            for axis in range(3):
                linear, quadratic, start = room[axis, x, y], room[3 + axis, x, y], lattice[y if axis else x]
                for z in range(n):
                    position = (lattice[z] if axis == 2 else start) + (a * linear[z] + b * quadratic[z])
                    position = np.rint(position)
                    position -= period * np.floor(position / period)
                    step = np.uint32(min(max(position, np.float32(0)), period - np.float32(1)))
                    corner[z] = corner[z] * np.uint32(row) + (step >> np.uint32(BITS))
                    offset[axis, z] = step & np.uint32(unit - one)
            for z in range(n):
                j, dx, dy, dz = np.uint64(corner[z]), offset[0, z], offset[1, z], offset[2, z]
                for k, wx in ((j, unit - dx), (j + plane, np.uint64(dx))):
                    for cell, weight in ((k, wx * (unit - dy)), (k + row, wx * dy)):
                        flat[cell] += weight * (unit - dz)
                        flat[cell + one] += weight * dz


def cloud_in_cell(room: Array, first: float, second: float, cells: int, threads: int) -> Array:
    """Density contrast on nodes at i dx, of particles moved from their cells' centres by the two orders."""
    n = room.shape[1]
    lattice = ((np.arange(n) + 0.5) * (cells << BITS) / n).astype(np.float32)

    def fill(planes: NDArray[np.int64]) -> NDArray[np.uint64]:
        grid = np.zeros((cells + 1,) * 3, np.uint64)
        _deposit(room, lattice, first, second, planes, grid)
        return grid

    total, *others = threaded(fill, np.array_split(np.arange(n), min(threads, MAX_GRIDS)), threads)
    for grid in others:
        total += grid
    for along in (total, total.swapaxes(0, 1), total.swapaxes(0, 2)):
        along[0] += along[-1]
    density = total[:-1, :-1, :-1].view(np.int64) * ((cells / n) ** 3 / 2.0 ** (3 * BITS))
    return np.subtract(density, 1.0, out=np.empty(density.shape, np.float32))


def coarsened(field: Array, factor: int) -> Array:
    """The cloud-in-cell average of a periodic field on a grid with cells `factor` times as wide."""
    tent = (factor - np.abs(np.arange(1 - factor, factor))) / factor**2
    for axis in range(3):
        field = convolve1d(field, tent, axis, mode="wrap").take(range(0, field.shape[axis], factor), axis)
    return field
