"""The cells of a periodic box in shells of equal distance from any one of them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

Index = NDArray[np.uint32]


class Shells(NamedTuple):
    """All n^3 offsets by rising distance, for flat work arrays with strides `plane`, `row` and 1."""

    plane: int
    row: int
    widest: int  # cells in the largest shell
    start: Index  # where each shell begins among the offsets
    reach: Index  # how far each shell can extend along an axis
    linear: Index  # offsets in the work arrays, modulo 2^32: valid unless they cross a face
    shift: NDArray[np.uint16]  # offsets along the three axes, modulo n
    wrap: Index  # for each axis, its stride times (i mod n)


def signed_offsets(n: int) -> NDArray[np.int64]:
    """0, 1, ..., -2, -1: the shortest way to each cell of a periodic axis, and also the FFT's wavenumbers."""
    return (np.arange(n) + n // 2) % n - n // 2


def count_by_square(n: int) -> NDArray[np.int64]:
    """How many of the n^3 offsets, or modes, have each squared length."""
    squares = signed_offsets(n) ** 2
    flat = np.bincount(np.add.outer(squares, squares).ravel())
    count = np.zeros(len(flat) + squares.max(), np.int64)
    for square in squares:
        count[square : square + len(flat)] += flat
    return count


@njit(cache=True)
def _sort(
    signed: NDArray[np.int64],
    plane: int,
    row: int,
    place: NDArray[np.int64],
    linear: Index,
    shift: NDArray[np.uint16],
) -> None:
    """A counting sort. `place` is where the offsets of each squared distance begin."""
    for a, x in enumerate(signed):
        for b, y in enumerate(signed):
            for c, z in enumerate(signed):
                i = place[x * x + y * y + z * z]
                place[x * x + y * y + z * z] = i + 1
                linear[i], shift[i, 0], shift[i, 1], shift[i, 2] = x * plane + y * row + z, a, b, c


@lru_cache(maxsize=4)
def shells_of(n: int) -> Shells:
    row = n | 4  # with strides that are powers of two, neighbours would compete for one cache set
    plane = row * (n | 1)
    count = count_by_square(n)
    squares, place = np.flatnonzero(count), np.cumsum(count) - count
    start, reach = np.append(place[squares], n**3).astype(np.uint32), np.sqrt(squares).astype(np.uint32)
    linear, shift = np.empty(n**3, np.uint32), np.empty((n**3, 3), np.uint16)
    _sort(signed_offsets(n), plane, row, place, linear, shift)
    wrap = np.outer([plane, row, 1], np.arange(2 * n) % n).astype(np.uint32)
    return Shells(plane, row, int(np.diff(start).max()), start, reach, linear, shift, wrap)
