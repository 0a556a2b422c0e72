"""The parameter box that a campaign samples and its emulator accepts."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array

Ranges = Mapping[str, tuple[float, float]]

PARAMETERS = ("z", "log10_Mmin", "Omega_m", "Omega_b", "h", "sigma8", "n_s", "w0")


def zeta_ceiling(log10_Mmin: ArrayLike, max_zeta: float) -> Array:
    """The largest zeta in a box. Light haloes are rare only at high z, and are allowed up to 100 times more."""
    return max_zeta * 100.0 ** np.minimum(np.maximum(np.subtract(11.0, log10_Mmin), 0.0), 1.0)
