"""Splitting coordinates into blocks that are nearly independent, each with a mixture of its own.

The UV curve's shape and the sinks, say, each need several Gaussians. One mixture for both would need every
pair of them, and far more samples.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from eor_gp.base.arrays import Array, evenly_spaced

from .mixture import Mixture, fit_mixture

_MIN_INFORMATION = 0.015  # nats between two blocks, for which they are joined
_COST_OF_PAIR = 2.0  # free numbers that joining adds for each pair of coordinates, with a few components
_MAX_SCORE = 2.5  # standard deviations, so that a few samples decide nothing
_MAX_RANKED = 3000  # samples


@dataclass(frozen=True, eq=False)
class Block:
    """Some coordinates, by their indices, and the mixture that they follow."""

    columns: NDArray[np.intp]
    mixture: Mixture


def fit_blocks(
    points: Array, weights: Array, effective: float, rng: np.random.Generator
) -> tuple[tuple[Block, ...], float]:
    """Fit a product of mixtures. The arguments and the score are those of `fit_mixture`."""
    blocks = []
    gaussian: list[int] = []  # coordinates that are alone and normal share one block
    total = 0.0
    for columns in _dependent_groups(points, weights, effective):
        mixture, score = fit_mixture(points[:, columns], weights, effective, rng)
        total += score
        if len(mixture.weights) == 1 and len(columns) == 1:
            gaussian += columns
        else:
            blocks.append(Block(np.array(columns), mixture))
    if gaussian:
        mean = weights @ points[:, gaussian]
        sds = np.sqrt(weights @ (points[:, gaussian] - mean) ** 2)
        blocks.append(Block(np.array(gaussian), Mixture(np.ones(1), mean[None], np.diag(sds)[None])))
    return tuple(blocks), total


def _dependent_groups(points: Array, weights: Array, effective: float) -> list[list[int]]:
    """Join the two groups that share the most information, for as long as that is worth its cost."""
    groups = [[column] for column in range(points.shape[1])]
    gains = _mutual_information(points, weights, effective) - _COST_OF_PAIR / min(effective, _MAX_RANKED / 2)
    while len(groups) > 1:
        np.fill_diagonal(gains, -np.inf)
        first, second = sorted(np.unravel_index(np.argmax(gains), gains.shape))
        if gains[first, second] < _MIN_INFORMATION:
            break
        groups[first] += groups.pop(second)
        gains[first] += gains[second]
        gains[:, first] += gains[:, second]
        gains = np.delete(np.delete(gains, second, axis=0), second, axis=1)
    return groups


def _mutual_information(points: Array, weights: Array, effective: float) -> Array:
    """Roughly, for each pair of coordinates: from the correlations of three polynomials in their normal scores."""
    dimensions = points.shape[1]
    chosen = points[evenly_spaced(weights, min(len(points), _MAX_RANKED))].T
    ranks = np.argsort(np.argsort(chosen, axis=1), axis=1)
    scores = scipy.special.ndtri((np.arange(ranks.shape[1]) + 0.5) / ranks.shape[1])
    powers = np.vander(np.clip(scores, -_MAX_SCORE, _MAX_SCORE), 4, increasing=True)
    polynomials = np.linalg.qr(powers)[0][:, 1:].T  # orthonormal, and without the constant
    values = polynomials[:, ranks].transpose(1, 0, 2).reshape(3 * dimensions, -1)
    correlations = values @ values.T
    # Chance alone gives a squared correlation of 1 / samples. A small correlation r carries r^2 / 2 nats.
    excess = (correlations**2 - 1 / min(effective, len(scores) / 2)).reshape(dimensions, 3, dimensions, 3)
    return 0.5 * excess.sum(axis=(1, 3))
