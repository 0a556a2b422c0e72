"""What the simulation's grid and bins do to the spectra that the emulator returns."""

import numpy as np
import scipy

from eor_gp.base.arrays import Array
from eor_gp.base.linear import LinearCosmology, LinearSpectrum
from eor_gp.reionization.emulator.emulator import Emulator

_MODES = 512  # quasi-random modes that stand for each bin


def bin_edges(emulator: Emulator) -> Array:
    """The lower and the upper edge of each of the emulator's bins, in h/Mpc: (2, bins)."""
    half_bin = np.sqrt(emulator.k[1] / emulator.k[0])
    return emulator.k * half_bin ** np.array([[-1], [1]])


def grid_response(emulator: Emulator) -> Array:
    """What a box measures in each bin, over the true power at the bin's mean k: (bins,).

    It is a linear spectrum times the cloud-in-cell window, averaged over the bin's modes.
    """
    unit_cube = scipy.stats.qmc.Sobol(3, scramble=False).random(_MODES) + 1 / (2 * _MODES)
    share_of_volume, mu, share_of_quadrant = unit_cube.T
    low, high = bin_edges(emulator)[..., None]
    k = np.cbrt(low**3 + share_of_volume * (high**3 - low**3))  # (bins, modes)

    sine = np.sqrt(1 - mu**2)
    azimuth = np.pi / 2 * share_of_quadrant
    directions = np.array([mu, sine * np.cos(azimuth), sine * np.sin(azimuth)])
    cycles_per_cell = k * directions[:, None] * emulator.cell / (2 * np.pi)  # (axes, bins, modes)
    window = np.prod(np.sinc(cycles_per_cell), axis=0) ** 4

    linear = LinearSpectrum(LinearCosmology())
    return np.mean(window * linear.power(k), axis=1) / linear.power(k.mean(axis=1))
