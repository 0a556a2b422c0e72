"""The best fit."""

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from eor_gp.base.arrays import Array

from .box import Box, LogDensity

_NUDGE = 1e-4  # of the samples' spread


def maximize(log_density: LogDensity, box: Box, samples: Array, start: Array) -> Array:
    """The highest point reached from `start`. The `samples` set the scale of each direction."""
    origin, size = box.free(start), len(start)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.corrcoef(box.free(samples).T)))
    scale = (axes * np.sqrt(np.maximum(variances, 1e-12))).T * box.free(samples).std(axis=0)
    stencil = np.vstack([np.zeros(size), _NUDGE * np.eye(size), -_NUDGE * np.eye(size)])

    def cost(offset: Array) -> tuple[float, Array]:
        values = -log_density(box.physical(origin + (offset + stencil) @ scale)[0])
        gradient = (values[1 : size + 1] - values[size + 1 :]) / (2 * _NUDGE)
        return min(values[0], ceiling), np.where(np.isfinite(gradient), gradient, 0.0)

    with threadpool_limits(1), np.errstate(all="ignore"):
        ceiling = 100 - log_density(start[None])[0]  # finite, so that a line search can back away from a wall
        options = {"maxiter": 400, "ftol": 1e-10, "gtol": 1e-4, "maxcor": 30}
        result = minimize(cost, np.zeros(size), jac=True, method="L-BFGS-B", options=options)
    return box.physical(origin + result.x @ scale)[0] if result.fun < ceiling - 100 else start
