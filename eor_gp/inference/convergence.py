"""Tests of a chain of shape (steps, walkers, parameters) whose walkers move independently."""

import numpy as np
from emcee.autocorr import integrated_time

from eor_gp.base.arrays import Array

MIN_LENGTH = 10  # autocorrelation times that each walker must have run


def autocorrelation_times(chain: Array) -> Array:
    """In steps of `chain`; 1 for a constant.

    The walkers are joined end to end, so one that is stuck apart from the rest shows as a long time.
    """
    joined = chain.transpose(1, 0, 2).reshape(-1, 1, chain.shape[2])
    times, varies = np.ones(chain.shape[2]), np.ptp(joined[:, 0], axis=0) > 0
    times[varies] = integrated_time(joined[:, :, varies], tol=0)
    return np.maximum(times, 1.0)


def halves_agree(chain: Array, times: Array) -> bool:
    """Whether each parameter's mean is the same in the chain's two halves, within 4.5 standard errors."""
    half = len(chain) // 2
    drift = chain[:half].mean(axis=(0, 1)) - chain[half:].mean(axis=(0, 1))
    error = 2 * chain.std(axis=(0, 1)) * np.sqrt(times.max() / chain[..., 0].size)
    return bool(np.all(np.abs(drift) <= 4.5 * error))
