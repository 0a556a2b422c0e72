"""The parameters that a campaign samples and its emulator accepts."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array
from eor_gp.base.linear import COSMOLOGY_LIMITS

Ranges = Mapping[str, tuple[float, float]]  # the least and largest value of each parameter

PARAMETERS = ("z", "log10_Mmin", *COSMOLOGY_LIMITS)  # besides zeta or Q_HI

# The fiducial model of Maity (2025), whose cosmology is `LinearCosmology()`.
FIDUCIAL_Z = 7.0
FIDUCIAL_LOG10_MMIN = 9.0
FIDUCIAL_ZETA = 15.0


def zeta_ceiling(log10_Mmin: ArrayLike, max_zeta: float) -> Array:
    """The largest zeta that a campaign simulates, in the shape of `log10_Mmin`.

    It is `max_zeta` for log10_Mmin of 11 and above. Lighter haloes are rare only at high z, and are allowed
    more: 100 times as much for 10 and below, and log-linearly in between.
    """
    lightness = np.minimum(np.maximum(np.subtract(11.0, log10_Mmin), 0.0), 1.0)
    return max_zeta * 100.0**lightness
