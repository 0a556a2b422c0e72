"""Offsets that rows share because they rest on the same modelling.

A group has one unknown number t, with a standard normal prior. It adds t s to the residual r of each of its rows,
where s is the row's `modelling_offset`. Integrating t out, by Laplace's method, leaves

    chi2 = min over t of [t^2 + sum ((r + t s) / sigma)^2]

where sigma is the error on the side of r + t s. That is exact for equal errors, and is a chi-square of as many
points as before.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from eor_gp.base.arrays import Array
from eor_gp.base.kernels import kernel
from eor_gp.datasets.qhii import QData

_MAX_STEPS = 100  # of Newton's method, which needs about three


@dataclass(frozen=True, eq=False)
class SharedOffsets:
    """The errors and the offsets of a table's rows. `residuals` are always (samples, rows) of model minus data.

    Attributes:
        sigma_lo: The error of each row for a negative residual. It is infinite on the free side of a limit.
        sigma_hi: That for a positive one.
        shifts: s, for each row in its group's line, and otherwise 0: (groups, rows).
    """

    sigma_lo: Array
    sigma_hi: Array
    shifts: Array

    @classmethod
    def of(cls, data: QData) -> Self:
        """From the columns `modelling` and `modelling_offset` of `data`."""
        names = np.array(data.modelling)
        groups = np.unique(names[data.modelling_offset > 0])
        return cls(data.sigma_lo, data.sigma_hi, (groups[:, None] == names) * data.modelling_offset)

    def whitened(self, residuals: Array) -> Array:
        """The rows' pulls at the best offsets, and then each group's t: (samples, rows + groups).

        Their squares add up to chi-square.
        """
        if not len(self.shifts):
            return self._in_errors(residuals)
        best = np.transpose([self._best(residuals, shifts, np.flatnonzero(shifts)) for shifts in self.shifts])
        return np.hstack([self._in_errors(residuals + best @ self.shifts), best])

    def given_others(self, residuals: Array) -> Array:
        """Each row's pull once the other rows have measured its offset: (samples, rows).

        Its square is what chi-square loses if the row is left out.
        """
        pulls = self._in_errors(residuals)
        for shifts in self.shifts:
            members = np.flatnonzero(shifts)
            chi2, _ = self._at_best(residuals, shifts, members)
            for row in members:
                chi2_without, predicted = self._at_best(residuals, shifts, members[members != row])
                pulls[:, row] = np.sign(predicted[:, row]) * np.sqrt(np.maximum(chi2 - chi2_without, 0))
        return pulls

    @property
    def correlation(self) -> Array:
        """That of `given_others` over repeated measurements, for the mean of each row's errors: (rows, rows)."""
        loadings = self.shifts / ((self.sigma_lo + self.sigma_hi) / 2)
        precision = np.linalg.inv(np.eye(len(self.sigma_lo)) + loadings.T @ loadings)
        spread = np.sqrt(np.diag(precision))
        return precision / np.outer(spread, spread)

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """(count, rows) random offsets, with one t for each draw and group."""
        return rng.standard_normal((count, len(self.shifts))) @ self.shifts

    def _in_errors(self, residuals: Array) -> Array:
        return residuals / np.where(residuals < 0, self.sigma_lo, self.sigma_hi)

    def _best(self, residuals: Array, shifts: Array, rows: NDArray[np.intp]) -> Array:
        return _best_offsets(
            np.ascontiguousarray(residuals), shifts, self.sigma_lo**-2, self.sigma_hi**-2, rows
        )

    def _at_best(self, residuals: Array, shifts: Array, rows: NDArray[np.intp]) -> tuple[Array, Array]:
        """The chi-square of some `rows` of one group, and every row's pull at the offset that suits those."""
        best = self._best(residuals, shifts, rows)
        pulls = self._in_errors(residuals + best[:, None] * shifts)
        return best**2 + np.sum(pulls[:, rows] ** 2, axis=1), pulls


@kernel()
def _best_offsets(
    residuals: Array, shifts: Array, weights_below: Array, weights_above: Array, rows: NDArray[np.intp]
) -> Array:
    """The t at which `rows` have their least chi-square: (samples,). The weights are 1 / sigma^2.

    Chi-square is convex, and a parabola for as long as no row changes sides. So Newton's method ends on the
    minimum itself. Bisection keeps it from cycling.
    """
    best = np.empty(len(residuals))
    for sample in range(len(residuals)):
        t = 0.0
        low = -np.inf
        high = np.inf
        for _ in range(_MAX_STEPS):
            slope = 0.0  # at t = 0, of the parabola that holds here
            curvature = 1.0
            for row in rows:
                residual = residuals[sample, row]
                weight = weights_below[row] if residual + t * shifts[row] < 0 else weights_above[row]
                slope += weight * shifts[row] * residual
                curvature += weight * shifts[row] ** 2
            vertex = -slope / curvature
            if vertex > t:
                low = t
            elif vertex < t:
                high = t
            else:
                break
            t = vertex if low < vertex < high else (low + high) / 2
        best[sample] = t
    return best
