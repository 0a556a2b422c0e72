"""Tests of a chain of shape (steps, walkers, parameters) whose walkers move independently."""

import numpy as np
from emcee.autocorr import auto_window
from scipy import fft

from eor_gp.base.arrays import Array

MIN_LENGTH = 10  # autocorrelation times that each walker must have run


def autocorrelation_times(chain: Array) -> Array:
    """In steps of `chain`; 1 for a constant.

    The walkers are joined end to end, so one that is stuck apart from the rest shows as a long time.
    """
    joined = chain.transpose(2, 1, 0).reshape(chain.shape[2], -1)
    times, padded = np.ones(len(joined)), fft.next_fast_len(2 * joined.shape[1], real=True)
    for index in np.flatnonzero(np.ptp(joined, axis=1) > 0):
        # emcee's `integrated_time`, in a quarter of its time.
        modes = fft.rfft(joined[index] - joined[index].mean(), padded)
        covariance = fft.irfft(modes.real**2 + modes.imag**2, padded)[: joined.shape[1]]
        sums = 2 * np.cumsum(covariance) / covariance[0] - 1
        times[index] = sums[auto_window(sums, 5)]
    return np.maximum(times, 1.0)


def halves_agree(chain: Array, times: Array) -> bool:
    """Whether each parameter's mean is the same in the chain's two halves, within 4.5 standard errors."""
    half = len(chain) // 2
    drift = chain[:half].mean(axis=(0, 1)) - chain[half:].mean(axis=(0, 1))
    error = 2 * chain.std(axis=(0, 1)) * np.sqrt(times.max() / chain[..., 0].size)
    return bool(np.all(np.abs(drift) <= 4.5 * error))
