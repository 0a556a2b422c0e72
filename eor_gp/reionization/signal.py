"""The 21 cm brightness temperature."""

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array

NU_21 = 1420.405751768  # MHz


def neutral_brightness(z: ArrayLike, omega_b: ArrayLike, omega_m: ArrayLike) -> Array:
    """Brightness of hot, neutral gas at mean density, in mK: Maity (2025), Eq. 1. omega is Omega h^2."""
    return 27.0 * np.sqrt(np.add(1.0, z) / 10 * 0.15 / np.asarray(omega_m)) * np.divide(omega_b, 0.023)
