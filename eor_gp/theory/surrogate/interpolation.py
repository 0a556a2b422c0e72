"""Gaussian-process interpolation that knows its own error, and so where it needs another point.

Coordinates are scaled so that a unit step changes the function by about one standard deviation of the
data. Errors are in the same unit.
"""

import numpy as np
from scipy.linalg import solve_triangular

from eor_gp.base.arrays import Array, Mask

LENGTH = 30.0  # over which the function stays close to linear
TOLERANCE = 0.05  # to which it is trained
REACH = 0.1  # the largest error at which it is used
_NOISE = 0.02  # of a run of CLASS


class Kernel:
    """Weights for the values at `points`, each less the value at `origin`, which is met exactly."""

    def __init__(self, origin: Array, transform: Array) -> None:
        self.origin, self.length = origin, LENGTH
        self.points = np.empty((0, len(origin)))
        self.rescale(transform)

    def rescale(self, transform: Array, length: float | None = None) -> None:
        self.transform, self.length = transform, length or self.length
        self._scaled = self.scaled(self.points)
        covariance = self._covariance(self._scaled, self._scaled) + _NOISE**2 * np.eye(len(self.points))
        self._whiten = solve_triangular(np.linalg.cholesky(covariance), np.eye(len(self.points)), lower=True)

    def add(self, points: Array) -> None:
        self.points = np.vstack([self.points, points])
        self.rescale(self.transform)

    def scaled(self, points: Array) -> Array:
        return (points - self.origin) @ self.transform

    def _covariance(self, a: Array, b: Array) -> Array:
        """The squared exponential, given the value at the origin."""
        fall = (np.einsum("ni,ni->n", a, a)[:, None] + np.einsum("ni,ni->n", b, b)) / (2 * self.length**2)
        return self.length**2 * (np.exp(a @ b.T / self.length**2 - fall) - np.exp(-fall))

    def _explained(self, scaled: Array) -> tuple[Array, Array]:
        """The whitened covariance with the training points, and the variance that they leave."""
        shares = self._covariance(scaled, self._scaled) @ self._whiten.T
        prior = -(self.length**2) * np.expm1(-np.einsum("ni,ni->n", scaled, scaled) / self.length**2)
        return shares, prior - np.einsum("ni,ni->n", shares, shares)

    def weights(self, points: Array) -> Array:
        """(samples, 1 + training points). The first, for the origin, is 1."""
        weights = np.ones((len(points), 1 + len(self.points)))
        weights[:, 1:] = self._explained(self.scaled(points))[0] @ self._whiten
        return weights

    def holds(self, points: Array) -> Mask:
        return self._explained(self.scaled(points))[1] <= REACH**2

    def nearer_to(self, others: Array, points: Array) -> Mask:
        """Which of `points` lie nearer to one of `others` than to the origin or any training point."""
        sites, scaled = self.scaled(np.vstack([self.origin, self.points, others])), self.scaled(points)
        return np.argmin(np.sum(sites**2, axis=1) - 2 * scaled @ sites.T, axis=1) > len(self.points)

    def wanted(self, points: Array, most: int) -> list[int]:
        """Those of `points`, worst first, that bring the error at all within TOLERANCE: a pivoted Cholesky."""
        scaled, chosen = self.scaled(points), list[int]()
        shares, variance = self._explained(scaled)
        while len(chosen) < most and variance.max(initial=0) > TOLERANCE**2:
            chosen.append(worst := int(np.argmax(variance)))
            column = self._covariance(scaled, scaled[[worst]])[:, 0] - shares @ shares[worst]
            column /= np.sqrt(variance[worst] + _NOISE**2)
            shares, variance = np.column_stack([shares, column]), variance - column**2
        return chosen


def whitening(points: Array) -> Array:
    """The transform that gives `points` unit covariance."""
    centred = points - points.mean(axis=0)
    spread = np.maximum(centred.std(axis=0), 1e-9 * np.abs(points).max(axis=0) + 1e-300)
    variances, axes = np.linalg.eigh((centred / spread).T @ (centred / spread) / len(points))
    return axes / np.sqrt(np.maximum(variances, 1e-5)) / spread[:, None]
