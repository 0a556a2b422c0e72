"""The reference cosmology, in which a survey turns angles, frequencies and velocities into wavenumbers."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array
from eor_gp.base.cosmology import C_KM_S, FIDUCIAL, NU_21, Background, analytic_background

MAX_STRETCH = 1.5  # the factor by which a run's cosmology may change a wavenumber of the reference one


@cache
def reference_background() -> Background:
    """The flat LCDM background of `FIDUCIAL`, with one sample."""
    return analytic_background(
        h=np.array([FIDUCIAL["h"]]),
        omega_b=np.array([FIDUCIAL["omega_b"]]),
        omega_cdm=np.array([FIDUCIAL["omega_cdm"]]),
    )


def reference_hubble(z: ArrayLike) -> Array:
    """The Hubble rate in km/s/Mpc, in the shape of `z`."""
    return reference_background().hubble(np.ravel(z))[0].reshape(np.shape(z))


def reference_distance(z: ArrayLike) -> Array:
    """The comoving distance in Mpc, in the shape of `z`."""
    return reference_background().comoving_distance(np.ravel(z))[0].reshape(np.shape(z))


def depth_per_MHz(z: ArrayLike) -> Array:
    """The comoving depth of 1 MHz of the 21 cm line, c (1 + z)^2 / (H nu_21), in Mpc and the shape of `z`."""
    return C_KM_S * np.add(1.0, z) ** 2 / (reference_hubble(z) * NU_21)
