"""The cells of a periodic box in shells of equal distance from any one of them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eor_gp.base.kernels import kernel

Index = NDArray[np.uint32]


class Shells(NamedTuple):
    """All n^3 offsets from a cell, by rising distance. Shell 0 is the cell itself.

    They address flat, padded work arrays, in which the cell (x, y, z) is at x `plane` + y `row` + z.

    Attributes:
        plane: The stride along x.
        row: The stride along y.
        widest: The number of cells in the largest shell.
        start: Where each shell begins among the offsets, and where the last one ends: (shells + 1,).
        reach: How many cells each shell can extend along an axis: (shells,).
        flat: The offsets in a work array, modulo 2^32. They hold unless they cross a face of the box: (n^3,).
        shift: The offsets along the three axes, modulo n: (n^3, 3).
        wrap: For each axis, its stride times (i mod n): (3, 2 n).
    """

    plane: int
    row: int
    widest: int
    start: Index
    reach: Index
    flat: Index
    shift: NDArray[np.uint16]
    wrap: Index


@lru_cache(maxsize=4)
def shells_of(n: int) -> Shells:
    """The shells of a box with `n` cells a side."""
    row = n | 4  # with strides that are powers of two, neighbours would compete for one cache set
    plane = row * (n | 1)
    count = count_by_square(n)
    first_of_square = np.cumsum(count) - count
    squares = np.flatnonzero(count)
    start = np.append(first_of_square[squares], n**3).astype(np.uint32)
    flat = np.empty(n**3, np.uint32)
    shift = np.empty((n**3, 3), np.uint16)
    _sort_offsets(signed_offsets(n), plane, row, first_of_square, flat, shift)
    return Shells(
        plane=plane,
        row=row,
        widest=int(np.diff(start).max()),
        start=start,
        reach=np.sqrt(squares).astype(np.uint32),
        flat=flat,
        shift=shift,
        wrap=np.outer([plane, row, 1], np.arange(2 * n) % n).astype(np.uint32),
    )


def signed_offsets(n: int) -> NDArray[np.int64]:
    """0, 1, ..., -2, -1: the shortest way to each cell of a periodic axis, and also the FFT's wavenumbers."""
    return (np.arange(n) + n // 2) % n - n // 2


def count_by_square(n: int) -> NDArray[np.int64]:
    """How many of the n^3 offsets, or modes, have the squared length 0, 1, 2 and so on."""
    squares = signed_offsets(n) ** 2
    in_plane = np.bincount(np.add.outer(squares, squares).ravel())
    count = np.zeros(len(in_plane) + squares.max(), np.int64)
    for square in squares:
        count[square : square + len(in_plane)] += in_plane
    return count


@kernel()
def _sort_offsets(
    signed: NDArray[np.int64],
    plane: int,
    row: int,
    next_place: NDArray[np.int64],
    flat: Index,
    shift: NDArray[np.uint16],
) -> None:
    """Fill `flat` and `shift` by a counting sort. `next_place`, by squared distance, is used up."""
    for shift_x, x in enumerate(signed):
        for shift_y, y in enumerate(signed):
            for shift_z, z in enumerate(signed):
                square = x * x + y * y + z * z
                place = next_place[square]
                next_place[square] = place + 1
                flat[place] = x * plane + y * row + z
                shift[place, 0] = shift_x
                shift[place, 1] = shift_y
                shift[place, 2] = shift_z
