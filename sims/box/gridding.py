"""Cloud-in-cell gridding of displaced particles."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import convolve1d

from eor_gp.base.arrays import Array
from eor_gp.base.kernels import kernel

from .threads import map_in_threads

# Positions are rounded to ticks of 2^-13 of a cell and masses summed as integers, so that the sum is exact
# and the same in any order. A cell can then hold 2^24 particles.
_BITS = 13
_MAX_GRIDS = 4  # each thread fills a grid of its own


def cloud_in_cell(displacements: Array, first: float, second: float, cells: int, threads: int) -> Array:
    """Move particles from the centres of a lattice, and share each between the eight nodes around it.

    Args:
        displacements: As `lpt.displace` leaves them.
        first: The factor of the first-order displacements.
        second: The factor of the second-order ones.
        cells: The nodes along a side. The first is at the box's corner.
        threads: The threads that share the work.

    Returns:
        The density contrast, as float32: (cells, cells, cells).
    """
    n = displacements.shape[1]
    lattice = ((np.arange(n) + 0.5) * (cells << _BITS) / n).astype(np.float32)

    def grid_of(planes: NDArray[np.int64]) -> NDArray[np.uint64]:
        grid = np.zeros((cells + 1,) * 3, np.uint64)
        _deposit(displacements, lattice, first, second, planes, grid)
        return grid

    shares = np.array_split(np.arange(n), min(threads, _MAX_GRIDS))
    mass, *others = map_in_threads(grid_of, shares, threads)
    for grid in others:
        mass += grid
    for along_axis in (mass, mass.swapaxes(0, 1), mass.swapaxes(0, 2)):
        along_axis[0] += along_axis[-1]
    per_mean_mass = (cells / n) ** 3 / 2.0 ** (3 * _BITS)
    delta = np.empty((cells,) * 3, np.float32)
    for x in range(cells):  # a plane in double precision fits the processor's cache
        density = mass[x, :-1, :-1].view(np.int64) * per_mean_mass
        np.subtract(density, 1.0, out=delta[x])
    return delta


def coarsened(field: Array, factor: int) -> Array:
    """The cloud-in-cell average of a periodic cube, on a grid with cells `factor` times as wide."""
    tent = (factor - np.abs(np.arange(1 - factor, factor))) / factor**2
    for axis in range(3):
        smoothed = convolve1d(field, tent, axis, mode="wrap")
        field = smoothed.take(range(0, field.shape[axis], factor), axis)
    return field


@kernel(nogil=True, fastmath=True)
def _deposit(
    displacements: Array,
    lattice: Array,
    first: float,
    second: float,
    planes: NDArray[np.int64],
    grid: NDArray[np.uint64],
) -> None:
    """Add the particles of some x `planes` to `grid`, whose last plane along each axis stands for the first.

    `lattice` holds the particles' starting coordinates, in ticks.
    """
    n = displacements.shape[1]
    cells = len(grid) - 1
    mass = grid.ravel()
    one = np.uint64(1)
    ticks = np.uint64(1 << _BITS)  # in a cell
    row = np.uint64(cells + 1)
    plane = np.uint64((cells + 1) ** 2)
    period = np.float32(cells << _BITS)
    first_in_ticks = np.float32(first * period / (2 * math.pi))
    second_in_ticks = np.float32(second * period / (2 * math.pi))
    # For each particle of a row: the node below it along all axes, and its ticks past that node.
    corner = np.empty(n, np.uint32)
    past = np.empty((3, n), np.uint32)
    for x in planes:
        for y in range(n):
            corner[:] = 0
            for axis in range(3):
                linear = displacements[axis, x, y]
                quadratic = displacements[3 + axis, x, y]
                row_start = lattice[y if axis else x]
                for z in range(n):
                    start = lattice[z] if axis == 2 else row_start
                    position = np.rint(start + (first_in_ticks * linear[z] + second_in_ticks * quadratic[z]))
                    position -= period * np.floor(position / period)
                    tick = np.uint32(min(max(position, np.float32(0)), period - np.float32(1)))
                    corner[z] = corner[z] * np.uint32(row) + (tick >> np.uint32(_BITS))
                    past[axis, z] = tick & np.uint32(ticks - one)
            for z in range(n):
                node = np.uint64(corner[z])
                dx, dy, dz = past[0, z], past[1, z], past[2, z]
                for x_node, x_weight in ((node, ticks - dx), (node + plane, np.uint64(dx))):
                    for xy_node, xy_weight in (
                        (x_node, x_weight * (ticks - dy)),
                        (x_node + row, x_weight * dy),
                    ):
                        mass[xy_node] += xy_weight * (ticks - dz)
                        mass[xy_node + one] += xy_weight * dz
