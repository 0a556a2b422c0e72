"""Batches of piecewise cubic functions of redshift, clipped to lie between 0 and a ceiling.

Clipping after interpolation puts the corner where Q reaches 1 at its true place inside a cell,
so a coarse grid is accurate.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array
from eor_gp.base.kernels import kernel


@dataclass(frozen=True, eq=False)
class Curves:
    """Zero beyond the last edge."""

    edges: Array  # (1 or samples, cells + 1), rising from z = 0
    cubics: Array  # (samples, cells, 4), in rising powers of the fraction of the cell
    ceiling: float = 1.0

    @classmethod
    def through(cls, edges: Array, values: Array, slopes: Array | None = None, ceiling: float = 1.0) -> Self:
        """Hermite's cubics through `values`, or straight lines if there are no `slopes`."""
        rise, width = np.diff(values), np.diff(edges)
        left, right = (rise, rise) if slopes is None else (slopes[:, :-1] * width, slopes[:, 1:] * width)
        cubics = [values[:, :-1], left, 3 * rise - 2 * left - right, left + right - 2 * rise]
        return cls(edges, np.stack(cubics, axis=-1), ceiling)

    def __len__(self) -> int:
        return len(self.cubics)

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(
            self.edges if len(self.edges) == 1 else self.edges[rows], self.cubics[rows], self.ceiling
        )

    def at(self, z: ArrayLike) -> Array:
        """(samples, z)."""
        return _evaluate(self.edges, self.cubics, self.ceiling, np.array(z, dtype=float, ndmin=1))

    def integral(self, weight: Array, step: float) -> Array:
        """The integral over z of each curve times `weight`, which is tabulated from z = 0 every `step`."""
        return _integrate(self.edges, self.cubics, self.ceiling, weight, step)

    def crossing(self, level: float) -> Array:
        """The lowest z at which each curve falls through `level` as z rises; 0 if it never reaches it."""
        return _cross(self.edges, self.cubics, level)


@kernel(inline="always")
def cubic(c0: float, c1: float, c2: float, c3: float, t: float) -> float:
    return c0 + t * (c1 + t * (c2 + t * c3))


@kernel(inline="always")
def _clipped(value: float, ceiling: float) -> float:
    return ceiling if value > ceiling else 0.0 if value < 0.0 else value  # keeps NaN


@kernel(inline="always")
def _look_up(table: Array, position: float) -> float:
    below = min(int(position), len(table) - 2)
    return table[below] + (position - below) * (table[below + 1] - table[below])


@kernel()
def _evaluate(edges: Array, cubics: Array, ceiling: float, z: Array) -> Array:
    values = np.zeros((len(cubics), len(z)))
    cells, fractions = np.empty(len(z), np.int64), np.empty(len(z))
    for sample in range(len(cubics)):
        if sample < len(edges):
            edge = edges[sample]
            for j in range(len(z)):
                cell = min(max(np.searchsorted(edge, z[j], side="right") - 1, 0), len(edge) - 2)
                width = edge[cell + 1] - edge[cell]
                cells[j], fractions[j] = cell, (z[j] - edge[cell]) / max(width, 1e-300)
        for j in range(len(z)):
            if not fractions[j] > 1.0:
                c = cubics[sample, cells[j]]
                values[sample, j] = _clipped(cubic(c[0], c[1], c[2], c[3], fractions[j]), ceiling)
    return values


@kernel(fastmath={"contract", "reassoc", "arcp"})
def _integrate(edges: Array, cubics: Array, ceiling: float, weights: Array, step: float) -> Array:
    """Simpson's rule, on finer pieces in a cell that is wide or holds a corner."""
    totals = np.empty(max(len(cubics), len(weights)))
    simpson = np.empty((cubics.shape[1], 3))
    for sample in range(len(totals)):
        edge, weight = edges[min(sample, len(edges) - 1)], weights[min(sample, len(weights) - 1)]
        if sample < max(len(edges), len(weights)):
            if not np.isfinite(edge.sum()):
                totals[sample] = np.nan
                continue
            for cell in range(len(simpson)):
                width = edge[cell + 1] - edge[cell]
                for point in range(3):
                    factor = width * (4 / 6 if point == 1 else 1 / 6)
                    simpson[cell, point] = factor * _look_up(weight, (edge[cell] + point * width / 2) / step)
        curve, total = cubics[min(sample, len(cubics) - 1)], 0.0
        for cell in range(len(simpson)):
            c0, c1, c2, c3 = curve[cell, 0], curve[cell, 1], curve[cell, 2], curve[cell, 3]
            middle, end, width = cubic(c0, c1, c2, c3, 0.5), c0 + c1 + c2 + c3, edge[cell + 1] - edge[cell]
            if width > 0.3 or (c0 - ceiling) * (end - ceiling) < -1e-9:
                pieces = 32 + int(32 * width)
                for piece in range(pieces):
                    t = (piece + 0.5) / pieces
                    value = _clipped(cubic(c0, c1, c2, c3, t), ceiling)
                    total += value * _look_up(weight, (edge[cell] + t * width) / step) * width / pieces
            else:
                total += (
                    simpson[cell, 0] * _clipped(c0, ceiling)
                    + simpson[cell, 1] * _clipped(middle, ceiling)
                    + simpson[cell, 2] * _clipped(end, ceiling)
                )
        totals[sample] = total
    return totals


@kernel()
def _cross(edges: Array, cubics: Array, level: float) -> Array:
    crossings = np.zeros(len(cubics))
    for sample in range(len(cubics)):
        edge, curve = edges[min(sample, len(edges) - 1)], cubics[sample]
        if np.isnan(curve[0, 0]):
            crossings[sample] = np.nan
        for cell in range(len(curve)):
            c0, c1, c2, c3 = curve[cell, 0], curve[cell, 1], curve[cell, 2], curve[cell, 3]
            if c0 >= level and (cell == len(curve) - 1 or curve[cell + 1, 0] < level):
                t, half = 0.5, 0.25
                for _ in range(40):
                    t += half if cubic(c0, c1, c2, c3, t) >= level else -half
                    half /= 2
                crossings[sample] = edge[cell] + t * (edge[cell + 1] - edge[cell])
                break
    return crossings
