"""Opening funnels, in which the posterior's width changes exponentially along some direction."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from eor_gp.base.arrays import Array

from .warps import Mapped
from .weights import moments, regression

_MIN_SLOPE = 0.4  # of ln variance per standard deviation. With less there is no funnel to look for.
_SLOPE_NOISE = 4.4  # twice the scatter of the ln square of a normal number
_MIN_GAIN = 0.15  # ln of the factor by which the map must shrink the samples' volume
_ITERATIONS = 4
_REACH = 6.0  # standard deviations along the axis, beyond which the widths stay as they are


@dataclass(frozen=True, eq=False)
class Funnel:
    """Acts on the first few coordinates: z = x @ matrix - offset, and then each z_j over exp(rates_j z_0).

    z_0 is the place along the funnel's axis, and its own rate is 0.
    """

    matrix: Array
    offset: Array
    rates: Array

    def forward(self, points: Array) -> Mapped:
        size = len(self.rates)
        aligned = points[:, :size] @ self.matrix - self.offset
        ln_widths = self._ln_widths(aligned[:, 0])
        images = np.hstack([aligned * np.exp(-ln_widths), points[:, size:]])
        return images, self._ln_determinant - ln_widths.sum(axis=1)

    def backward(self, images: Array) -> Mapped:
        size = len(self.rates)
        ln_widths = self._ln_widths(images[:, 0])
        aligned = images[:, :size] * np.exp(ln_widths)
        points = np.hstack([(aligned + self.offset) @ self._inverse, images[:, size:]])
        return points, self._ln_determinant - ln_widths.sum(axis=1)

    def _ln_widths(self, places: Array) -> Array:
        return np.outer(np.clip(places, -_REACH, _REACH), self.rates)

    @cached_property
    def _inverse(self) -> Array:
        return np.linalg.inv(self.matrix)

    @cached_property
    def _ln_determinant(self) -> float:
        return float(np.linalg.slogdet(self.matrix)[1])


def fit_funnel(points: Array, weights: Array, effective: float) -> Funnel | None:
    """The map that opens the samples' strongest funnel, or None if they have none.

    Args:
        points: (samples, dimensions), whitened.
        weights: (samples,), with a sum of 1.
        effective: The number of independent samples that they are worth.
    """
    dimensions = points.shape[1]
    if dimensions < 2 or effective < 20 * dimensions:
        return None
    design = np.column_stack([np.ones(len(points)), points])
    # Column j says how coordinate j's ln square changes with each coordinate. The intercepts are dropped.
    slopes = regression(design, _ln_squares(points), weights)[1:]
    np.fill_diagonal(slopes, 0)  # that is its skewness
    axes, strengths, _ = np.linalg.svd(slopes)
    if strengths[0] < _MIN_SLOPE + _SLOPE_NOISE * np.sqrt(dimensions / effective):
        return None
    # Fit a funnel along the axis, turn the axis to where its widths change fastest, and repeat.
    axis = axes[:, 0]
    for _ in range(_ITERATIONS):
        funnel = _along(axis / np.linalg.norm(axis), points, weights)
        ln_squares = _ln_squares(points @ funnel.matrix - funnel.offset)
        axis = regression(design, ln_squares @ funnel.rates, weights)[1:]

    images, ln_jacobians = funnel.forward(points)
    gain = np.sum(weights * ln_jacobians) - 0.5 * np.linalg.slogdet(moments(images, weights)[1])[1]
    return funnel if gain > _MIN_GAIN + 3 * dimensions / effective else None


def _along(axis: Array, points: Array, weights: Array) -> Funnel:
    """The best funnel with this unit axis."""
    places = points @ axis
    across = scipy.linalg.null_space(axis[None])
    halves = [weights * is_in for is_in in (places > 0, places <= 0)]
    upper, lower = (moments(points @ across, half / half.sum())[1] for half in halves)
    # Across the axis: the directions, and the ratios of their variances between the funnel's two halves.
    ratios, directions = scipy.linalg.eigh(upper, lower + 1e-12 * upper)
    order = np.argsort(np.abs(np.log(ratios)))  # those that flare least come first

    # Row 0 of `terms` is the constant, and the others multiply the points. Its columns give 1, z_0, z_1, ...
    terms = scipy.linalg.block_diag(1.0, np.column_stack([axis, across @ directions[:, order]]))
    values = np.asfortranarray(terms[0] + points @ terms[1:])
    rates = np.zeros(len(terms))
    rates[2:] = np.log(ratios[order]) / 3.2  # the halves lie 1.6 apart, and these are variances
    # For each z_j in turn: take out what the earlier ones predict, trusting the narrow end most; refit its
    # rate to what is left; and scale it to unit variance once the funnel is opened.
    for index in range(2, len(terms)):
        narrowness = np.exp(-2 * rates[index] * np.clip(places, -_REACH, _REACH))
        centre_line = regression(values[:, :index], values[:, index], weights * narrowness)
        residuals = values[:, index] - values[:, :index] @ centre_line
        rates[index] = regression(values[:, :2], _ln_squares(residuals), weights)[1] / 2
        scale = np.sqrt(weights @ (residuals * np.exp(-rates[index] * np.clip(places, -_REACH, _REACH))) ** 2)
        values[:, index] = residuals / scale
        terms[:, index] = (terms[:, index] - terms[:, :index] @ centre_line) / scale
    return Funnel(matrix=terms[1:, 1:], offset=-terms[0, 1:], rates=rates[1:])


def _ln_squares(values: Array) -> Array:
    return np.log(values**2 + 1e-20)
