"""The chi-square of Gaussian data with a full covariance."""

import numpy as np
import scipy

from eor_gp.base.arrays import Array


def whitening_of(covariance: Array) -> Array:
    """The (data, data) matrix that takes rows of residuals to independent ones of unit variance."""
    cholesky = np.linalg.cholesky(covariance)
    return scipy.linalg.solve_triangular(cholesky, np.eye(len(covariance)), lower=True).T


def gaussian_loglike(residuals: Array, whitening: Array) -> Array:
    """-chi^2 / 2 of (samples, data) `residuals`: (samples,)."""
    pulls = residuals @ whitening
    return -0.5 * np.einsum("ni,ni->n", pulls, pulls)
