"""Arithmetic on weighted samples."""

import numpy as np

from eor_gp.base.arrays import Array


def normalised(ln_weights: Array) -> Array:
    """The weights with these logarithms, scaled to a sum of 1."""
    weights = np.exp(ln_weights - ln_weights.max())
    return weights / weights.sum()


def effective_size(weights: Array) -> float:
    """The number of samples of equal weight that are worth as much as independent ones with these weights."""
    return float(weights.sum() ** 2 / (weights @ weights))


def clipped(weights: Array) -> Array:
    """The weights with the largest few cut to one size, and a sum of 1 (Koblents & Miguez 2015).

    That biases them, but no single sample can then lead a fit astray.
    """
    cut = min(int(2 * np.sqrt(len(weights))), len(weights) // 4)
    capped = np.minimum(weights, np.partition(weights, -1 - cut)[-1 - cut] + 1e-150)
    return capped / capped.sum()


def ln_sum(logs: Array, axis: int = 0) -> Array:
    """ln of the sum of exp(`logs`). scipy's logsumexp takes ten times as long on arrays of a batch's size."""
    top = logs.max(axis=axis, keepdims=True)
    return np.log(np.exp(logs - top).sum(axis=axis)) + top.squeeze(axis)


def ln_sum_and_shares(logs: Array) -> tuple[Array, Array]:
    """For (terms, samples) `logs`: `ln_sum`, and each term's share of the sum."""
    top = logs.max(axis=0)
    shares = np.exp(np.maximum(logs - top, -60.0))  # numbers that nearly underflow are very slow
    total = shares.sum(axis=0)
    shares /= total
    return np.log(total) + top, shares


def moments(points: Array, weights: Array) -> tuple[Array, Array]:
    """The mean and the covariance of (samples, dimensions) `points`, for `weights` that sum to 1.

    The covariance is positive definite, even if the points span fewer dimensions.
    """
    mean = weights @ points
    scaled = (points - mean) * np.sqrt(weights)[:, None]
    covariance = scaled.T @ scaled
    return mean, covariance + np.diag(1e-13 * np.diag(covariance) + (1e-15 * mean) ** 2 + 1e-300)


def regression(design: Array, values: Array, weights: Array) -> Array:
    """The coefficients of (samples, terms) `design` that fit (samples, ...) `values` by weighted least squares."""
    weighted = design.T * weights
    gram = weighted @ design
    return np.linalg.solve(gram + np.diag(1e-13 * np.diag(gram) + 1e-300), weighted @ values)
