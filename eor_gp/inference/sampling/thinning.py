"""Samples from the walkers themselves, for a posterior that no proposal fits well enough to be weighted."""

import numpy as np

from eor_gp.base.arrays import Array

from .diagnosis import MORE_STEPS, Problem
from .draws import Draws
from .target import Target
from .walkers import Trail
from .workers import Workers

_MAX_CORRELATION = 0.2  # between one kept position of a walker and the next
REDUNDANCY = (1 + _MAX_CORRELATION) / (1 - _MAX_CORRELATION)  # kept positions for each effective sample


def thinned(workers: Workers, trail: Trail) -> tuple[Draws, Problem | None]:
    """The walkers' positions, spaced so far apart that they are nearly independent, as draws of equal weight.

    Args:
        workers: They hold the target, which the walkers must have followed with no bonus.
        trail: Of one population.

    Returns:
        The draws. If the walk was too short for any spacing, they are its last positions, with a problem.
    """
    snapshots = len(trail.points)
    spacing = snapshots
    problem = None
    for lag in range(1, snapshots // 2 + 1):
        correlations = _correlations(trail.points, lag)
        if correlations.max() < _MAX_CORRELATION:
            spacing = lag
            break
    else:
        name = workers.target.names[int(np.argmax(correlations))]
        problem = Problem(name, "too_few_samples", f"The walkers move too slowly in {name}. {MORE_STEPS}")

    kept = trail.points[spacing - 1 :][::-spacing]
    ln_densities, values = zip(*workers.map(Target.recorded, [(points,) for points in kept]), strict=True)
    points = np.concatenate(kept)
    equal = np.zeros(len(points))
    draws = Draws(points, np.concatenate(ln_densities), np.vstack(values), equal, equal, count=len(points))
    return draws, problem


def _correlations(points: Array, lag: int) -> Array:
    """Of each parameter's normalised rank, `lag` snapshots apart. Walkers that stay apart keep it high."""
    flat = points.reshape(-1, points.shape[2])
    ranks = np.argsort(np.argsort(flat, axis=0), axis=0).reshape(points.shape)
    scores = (ranks - ranks.mean()) / ranks.std()
    return np.mean(scores[lag:] * scores[:-lag], axis=(0, 1))
