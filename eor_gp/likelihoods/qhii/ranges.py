"""The mean of a history over the range of redshift that each row covers."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from eor_gp.base.arrays import Array

_SPACING = 0.25  # in z, between the points of a wide range
_MIN_POINTS = 2  # on each side of a row's redshift
_MAX_POINTS = 16


@dataclass(frozen=True, eq=False)
class RangeMeans:
    """A Gauss-Legendre rule for each row.

    Half of a row's objects are taken to lie on either side of its redshift, evenly spread. For a redshift at the
    centre of its range, that is the plain mean.

    Attributes:
        z: The points of all rows, one row after another: (points,).
        weights: Those of a row add up to 1: (points,).
        starts: The index of each row's first point: (rows,).
    """

    z: Array
    weights: Array
    starts: NDArray[np.intp]

    @classmethod
    def of(cls, z_min: Array, z: Array, z_max: Array) -> Self:
        """For rows at `z` that reach from `z_min` to `z_max`, each (rows,). A row of no width has one point."""
        rules = [_rule(*row) for row in zip(z_min.tolist(), z.tolist(), z_max.tolist(), strict=True)]
        counts = [rule.shape[1] for rule in rules]
        points, weights = np.hstack(rules)
        return cls(points, weights, starts=np.cumsum([0, *counts[:-1]]))

    def means(self, values: Array) -> Array:
        """Take (samples, points) `values` at `z` to (samples, rows)."""
        if len(self.z) == len(self.starts):
            return values
        return np.add.reduceat(values * self.weights, self.starts, axis=1)


def _rule(z_min: float, z: float, z_max: float) -> Array:
    """The points and the weights of one row: (2, points)."""
    if z_min == z_max:
        return np.array([[z], [1.0]])
    halves = []
    for low, high in ((z_min, z), (z, z_max)):
        count = min(max(math.ceil((high - low) / _SPACING), _MIN_POINTS), _MAX_POINTS)
        shares, weights = _unit_rule(count)
        halves.append([low + (high - low) * shares, weights / 2])
    return np.hstack(halves)


@cache
def _unit_rule(count: int) -> tuple[Array, Array]:
    """The points and weights of Gauss-Legendre's rule from 0 to 1."""
    points, weights = np.polynomial.legendre.leggauss(count)
    return (points + 1) / 2, weights / 2
