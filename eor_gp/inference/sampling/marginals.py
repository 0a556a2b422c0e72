"""Making skewed or long-tailed parameters normal, one at a time."""

from dataclasses import dataclass

import numpy as np
import scipy

from eor_gp.base.arrays import Array, Mask, evenly_spaced

from .warps import Mapped
from .weights import moments

_SCORES = np.array([-2.4, -1.9, -1.3, -0.65, 0.0, 0.65, 1.3, 1.9, 2.4])  # standard deviations, at the knots
_MIN_GAIN = 0.01  # in mean log density
_QUANTILE_SAMPLES = 2000


@dataclass(frozen=True, eq=False)
class Marginal:
    """Takes one parameter's `knots` to the normal scores of their ranks. It is linear between and beyond."""

    column: int
    knots: Array

    def forward(self, points: Array) -> Mapped:
        return self._mapped(points, self.knots, _SCORES)

    def backward(self, images: Array) -> Mapped:
        points, ln_slopes = self._mapped(images, _SCORES, self.knots)
        return points, -ln_slopes

    def _mapped(self, points: Array, old: Array, new: Array) -> tuple[Array, Array]:
        values = points[:, self.column]
        pieces = np.searchsorted(old[1:-1], values)
        slopes = np.diff(new) / np.diff(old)
        mapped = points.copy()
        mapped[:, self.column] = new[pieces] + slopes[pieces] * (values - old[pieces])
        return mapped, np.log(slopes)[pieces]


def fit_marginals(points: Array, weights: Array, effective: float, linear: Mask) -> list[Marginal]:
    """The maps that make a Gaussian fit the samples better. One that bends a tight correlation does not.

    Args:
        points: (samples, parameters).
        weights: (samples,), with a sum of 1.
        effective: The number of independent samples that they are worth.
        linear: The parameters to leave alone.
    """
    points = points[evenly_spaced(weights, _QUANTILE_SAMPLES)][:, ~linear]
    even = np.full(len(points), 1 / len(points))
    all_knots = np.quantile(points, scipy.special.ndtr(_SCORES), axis=0).T
    ln_volume = np.linalg.slogdet(moments(points, even)[1])[1] / 2
    marginals = []
    for index, (column, knots) in enumerate(zip(np.flatnonzero(~linear), all_knots, strict=True)):
        if not np.all(np.diff(knots) > 0):
            continue
        images, ln_slopes = Marginal(index, knots).forward(points)
        new_ln_volume = np.linalg.slogdet(moments(images, even)[1])[1] / 2
        if np.mean(ln_slopes) + ln_volume - new_ln_volume > _MIN_GAIN + len(_SCORES) / effective:
            marginals.append(Marginal(int(column), knots))
            points = images
            ln_volume = new_ln_volume
    return marginals
