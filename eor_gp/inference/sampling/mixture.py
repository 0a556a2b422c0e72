"""A mixture of Gaussians with heavy tails, fitted to weighted samples."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from eor_gp.base.arrays import Array

from .weights import ln_sum_and_shares, moments

_COMPONENT_COUNTS = (3, 9, 27)  # tried in turn, for as long as each fits better than the last
_MIN_GAIN = 0.02  # in mean log density, for which more components are worth their time
_ITERATIONS = 30
_TOLERANCE = 2e-3  # of the mean log density
_TAIL_SHARES = np.array([0.82, 0.135, 0.04, 0.005])  # of each Gaussian, and of its wider copies


@dataclass(frozen=True, eq=False)
class Mixture:
    """Gaussians, each with wider copies of itself that reach past the samples. Together these are its terms.

    Attributes:
        weights: (components,).
        means: (components, dimensions).
        roots: Square roots of the covariances: (components, dimensions, dimensions).
    """

    weights: Array
    means: Array
    roots: Array

    @cached_property
    def term_weights(self) -> Array:
        """(terms,): the components at the first width, then at the second, and so on."""
        return np.outer(_TAIL_SHARES, self.weights).ravel()

    @cached_property
    def term_widths(self) -> Array:
        """How many times as wide as its Gaussian each term is."""
        return np.repeat(self._widths, len(self.weights))

    def ln_terms(self, points: Array) -> Array:
        """The log of each term's weighted density at (samples, dimensions) `points`: (terms, samples)."""
        components, dimensions = self.means.shape
        standard = self._inverse_roots.reshape(-1, dimensions) @ points.T
        standard = (
            standard.reshape(components, dimensions, len(points))
            - self._inverse_roots @ self.means[:, :, None]
        )
        squares = np.einsum("kdn,kdn->kn", standard, standard)
        exponents = squares * (-0.5 / self._widths**2)[:, None, None]
        return exponents.reshape(len(self._ln_peaks), len(points)) + self._ln_peaks[:, None]

    def to_standard(self, points: Array, terms: NDArray[np.intp]) -> Array:
        """Each point in the coordinates in which its own term is unit normal."""
        copies, components = np.divmod(terms, len(self.weights))
        offsets = (points - self.means[components]) / self._widths[copies, None]
        return np.einsum("nij,nj->ni", self._inverse_roots[components], offsets)

    def from_standard(self, standard: Array, terms: NDArray[np.intp]) -> Array:
        """The inverse of `to_standard`."""
        copies, components = np.divmod(terms, len(self.weights))
        offsets = np.einsum("nij,nj->ni", self.roots[components], standard)
        return self.means[components] + offsets * self._widths[copies, None]

    @cached_property
    def _widths(self) -> Array:
        """The first copy just overlaps the shell in which a Gaussian has its mass."""
        return np.array([1.0, np.sqrt(1 + 3 / np.sqrt(self.means.shape[1])), 2.5, 8.0])

    @cached_property
    def _inverse_roots(self) -> Array:
        return np.linalg.inv(self.roots)

    @cached_property
    def _ln_peaks(self) -> Array:
        dimensions = self.means.shape[1]
        ln_volumes = dimensions * np.log(np.sqrt(2 * np.pi) * self._widths)[:, None]
        return np.log(self.term_weights) - (ln_volumes + np.linalg.slogdet(self.roots)[1]).ravel()


def fit_mixture(
    points: Array, weights: Array, effective: float, rng: np.random.Generator
) -> tuple[Mixture, float]:
    """Fit as many components as the samples call for and can pin down.

    Args:
        points: (samples, dimensions), roughly whitened.
        weights: (samples,), with a sum of 1.
        effective: The number of independent samples that they are worth.
        rng: Places the components at first.

    Returns:
        The mixture, and the mean log density that it should give new samples, by Akaike's criterion.
    """
    dimensions = points.shape[1]
    per_component = 1 + dimensions * (dimensions + 3) / 2  # free numbers
    affordable = int(effective / (2 * per_component + 20))

    mean, covariance = moments(points, weights)
    best: tuple[Array, Array, Array] = np.ones(1), mean[None], covariance[None]
    best_score = -0.5 * np.linalg.slogdet(2 * np.pi * np.e * covariance)[1] - per_component / effective
    for count in sorted({min(count, affordable) for count in _COMPONENT_COUNTS} - {0, 1}):
        fitted, ln_density = _expectation_maximisation(points, weights, effective, count, rng)
        score = ln_density - len(fitted[0]) * per_component / effective
        if not score > best_score + _MIN_GAIN:
            break
        best = fitted
        best_score = score
    shares, means, covariances = best
    return Mixture(shares, means, _cautious_roots(covariances, shares * effective)), float(best_score)


def _expectation_maximisation(
    points: Array, weights: Array, effective: float, count: int, rng: np.random.Generator
) -> tuple[tuple[Array, Array, Array], float]:
    """The weights, means and covariances of up to `count` Gaussians, and their mean log density.

    scikit-learn's takes no weights. Here each step is one product with the points' monomials.
    """
    dimensions = points.shape[1]
    rows, columns = np.triu_indices(dimensions)
    coordinates = np.ascontiguousarray(points.T)
    monomials = np.vstack([np.ones(len(points)), coordinates, coordinates[rows] * coordinates[columns]])
    memberships = _first_memberships(points, weights, count, rng)
    ln_density = -np.inf
    for _ in range(_ITERATIONS):
        # Maximisation: each component's weighted sums of 1, x and x x give its share, mean and covariance.
        sums = (memberships * weights) @ monomials.T
        sums = sums[sums[:, 0] >= min((dimensions + 2) / effective, sums[:, 0].max())]  # drop the starved
        shares = sums[:, 0] / sums[:, 0].sum()
        means, products = np.split(sums[:, 1:] / sums[:, :1], [dimensions], axis=1)
        covariances = np.empty((len(sums), dimensions, dimensions))
        covariances[:, rows, columns] = covariances[:, columns, rows] = products
        jitter = 1e-10 * np.trace(covariances, axis1=1, axis2=2)[:, None, None] * np.eye(dimensions)
        covariances += jitter - means[:, :, None] * means[:, None, :]

        # Expectation: each component's log density is a quadratic, and so a sum over the same monomials.
        precisions = np.linalg.inv(covariances)
        slopes = np.einsum("kij,kj->ki", precisions, means)
        ln_peaks = np.log(shares) - 0.5 * np.linalg.slogdet(2 * np.pi * covariances)[1]
        constants = ln_peaks - 0.5 * np.sum(slopes * means, axis=1)
        curvatures = precisions[:, rows, columns] * np.where(rows == columns, -0.5, -1.0)
        ln_parts = np.column_stack([constants, slopes, curvatures]) @ monomials
        ln_totals, memberships = ln_sum_and_shares(ln_parts)

        gain = weights @ ln_totals - ln_density
        ln_density = float(weights @ ln_totals)
        if abs(gain) < _TOLERANCE:
            break
    return (shares, means, covariances), ln_density


def _first_memberships(points: Array, weights: Array, count: int, rng: np.random.Generator) -> Array:
    """Give each point to the nearest of `count` seeds, which are spread as in k-means++: (count, samples)."""
    squares = np.einsum("nd,nd->n", points, points)
    distances = np.empty((count, len(points)))
    nearest = np.full(len(points), np.inf)
    odds = weights
    for row in distances:
        cumulative = np.cumsum(odds)
        seed = np.searchsorted(cumulative, rng.random() * cumulative[-1])
        row[:] = np.abs(squares - 2 * points @ points[seed] + squares[seed])
        nearest = np.minimum(nearest, row)
        odds = weights * nearest
    return (distances.argmin(axis=0) == np.arange(count)[:, None]).astype(float)


def _cautious_roots(covariances: Array, counts: Array) -> Array:
    """Roots of covariances that come from `counts` samples each. With few, the shortest axes are too short."""
    dimensions = covariances.shape[1]
    variances, axes = np.linalg.eigh(covariances)
    ln_variances = np.log(np.maximum(variances, 1e-14 * variances[:, -1:]))
    # Widen every axis, and move those below the geometric mean towards it: the more, the fewer the samples.
    doubt = (dimensions / (counts + dimensions))[:, None]
    shortfalls = np.maximum(ln_variances.mean(axis=1, keepdims=True) - ln_variances, 0)
    ln_variances += doubt * (1 + shortfalls)
    return axes * np.exp(ln_variances / 2)[:, None, :]
